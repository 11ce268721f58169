version: 1
description: "ib_read_bw: a stream of READs, with a window on each queue pair."
include: _bandwidth.yaml
procedures:
  request:
    args: [number, wanted]
    steps:
      - read: {local: inbox, remote: outbox, id: number, signaled: wanted}
threads:
  streamer:
    count: 1 + bidirectional
    node: host(index)
    steps:
      - measure: read
        do:
          - call: stream()
expect:
  - {verdict: pass, set: {size: 8, iterations: 4, depth: 2, cq_mod: 2}}
  - {verdict: pass, profile: efa, set: {size: 8, iterations: 4, depth: 2}}
  - {command: run, verdict: pass, measures: {read: {bandwidth: {min: 95Gb/s, max: 100Gb/s}}}}
  - {command: run, verdict: pass, set: {size: 4KiB, max_reads: 2}, bottleneck: window}
