version: 1
description: Open MPI's path. The receiver polls one CQ, and relies on no order inside a message.
include: _ping-pong.yaml
procedures:
  push:
    args: [number]
    steps:
      - call: send_message(link, number)
  pull:
    args: [number]
    steps:
      - call: receive_message(link, number)
expect:
  - {verdict: pass, set: {size: 128, rounds: 3}, without: line-order}
  # Reported 5.24 us; fitted.
  - {command: run, verdict: pass, measures: {message: {latency: {about: 5.24us, percent: 15}}}}
