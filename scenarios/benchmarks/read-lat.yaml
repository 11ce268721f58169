version: 1
description: "ib_read_lat: one READ at a time. Latency is the whole round trip."
include: _latency.yaml
threads:
  reader:
    node: client
    steps:
      - repeat: warmup + iterations
        do:
          - measure: read
            warmup: warmup
            do:
              - read: {qp: link, local: inbox, remote: outbox}
              - poll: link.send
expect:
  - {verdict: pass, set: {iterations: 2}}
  - {command: run, verdict: pass, measures: {read: {latency: {min: 1.9us, max: 2.3us}}}, bottleneck: latency}
