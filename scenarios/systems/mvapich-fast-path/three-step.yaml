version: 1
description: The general RDMA protocol, forced on a small message. Ask for an address and a key, WRITE, and announce the end.
include: _ping-pong.yaml
procedures:
  push:
    args: [number]
    steps:
      - call: send_message(link, 3 * number)
      - call: receive_message(link, 3 * number + 1)
      - fill: {at: outbox, byte: number % 255 + 1}
      - write: {qp: link, local: outbox, remote: payload, inline: true}
      - poll: link.send
      - call: send_message(link, 3 * number + 2)
  pull:
    args: [number]
    steps:
      - call: receive_message(link, 3 * number)
      - call: send_message(link, 3 * number + 1)
      - call: receive_message(link, 3 * number + 2)
      - assert: filled(payload, size, number % 255 + 1)
expect:
  - {verdict: pass, set: {size: 128, rounds: 1}, without: line-order}
  # Reported about 13 us more than send and receive; partly fitted.
  - command: run
    verdict: pass
    measures: {message: {latency: {min: 5.24us + 13us * 85 / 100, max: 5.24us + 13us * 115 / 100}}}
