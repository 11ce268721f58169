version: 1
description: >
  ib_send_lat: the two ends take turns to SEND, and each polls for its receive.
  Latency is half a round trip.
include: _latency.yaml
params:
  inline: 32
procedures:
  prepare:
    steps:
      - repeat: rx_depth
        do:
          - recv: {qp: link, local: inbox}
      - barrier: ready
  take:
    steps:
      - poll: link.recv
      - recv: {qp: link, local: inbox}
  ping:
    steps:
      - send: {qp: link, local: outbox, inline: size <= inline}
      - poll: link.send
threads:
  pinger:
    node: client
    steps:
      - call: prepare()
      - repeat: warmup + iterations
        do:
          - measure: send
            warmup: warmup
            per: 2
            messages: 2
            bytes: 2 * size
            do:
              - call: ping()
              - call: take()
  ponger:
    node: server
    steps:
      - call: prepare()
      - repeat: warmup + iterations
        do:
          - call: take()
          - call: ping()
expect:
  - {verdict: pass, set: {iterations: 2, rx_depth: 2}}
  - {command: run, verdict: pass, measures: {send: {latency: {min: 1us, max: 1.3us}}}, bottleneck: latency}
