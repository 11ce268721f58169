version: 1
description: "ib_atomic_lat: one fetch-and-add at a time. Latency is the whole round trip."
include: _latency.yaml
params:
  size: 8
threads:
  adder:
    node: client
    steps:
      - repeat: warmup + iterations
        do:
          - measure: atomic
            warmup: warmup
            do:
              - fetch_add: {qp: link, local: inbox, remote: outbox, add: 1}
              - poll: link.send
final:
  - u64(server.outbox) == warmup + iterations
expect:
  - {verdict: pass, set: {iterations: 2}}
  - {command: run, verdict: pass, measures: {atomic: {latency: {min: 2.2us, max: 2.7us}}}}
