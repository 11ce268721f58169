version: 1
description: "ib_atomic_bw: a stream of fetch-and-adds, with a window on each queue pair."
include: _bandwidth.yaml
params:
  size: 8
procedures:
  request:
    args: [number, wanted]
    steps:
      - fetch_add: {local: inbox, remote: outbox, add: 1, id: number, signaled: wanted}
threads:
  streamer:
    count: 1 + bidirectional
    node: host(index)
    steps:
      - measure: atomic
        do:
          - call: stream()
expect:
  - {verdict: pass, set: {size: 8, iterations: 4, depth: 2, cq_mod: 2}}
  - {command: run, verdict: pass, bottleneck: NIC receive engine}
