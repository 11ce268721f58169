version: 1
description: "ib_write_bw: a stream of WRITEs, with a window on each queue pair."
include: _bandwidth.yaml
procedures:
  request:
    args: [number, wanted]
    steps:
      - write: {local: outbox, remote: inbox, inline: size <= inline, id: number, signaled: wanted}
threads:
  streamer:
    count: 1 + bidirectional
    node: host(index)
    steps:
      - measure: write
        do:
          - call: stream()
expect:
  - {verdict: pass, set: {size: 8, iterations: 4, depth: 2, cq_mod: 2}}
  - {verdict: pass, profile: efa, set: {size: 8, iterations: 4, depth: 2}}
  - command: run
    verdict: pass
    set: {size: 1MiB, iterations: 1000}
    measures: {write: {bandwidth: {min: 95Gb/s, max: 100Gb/s}}}
    bottleneck: sender's link
  - {command: run, verdict: pass, set: {size: 8}, bottleneck: thread}
  - {command: run, verdict: pass, set: {size: 4KiB, depth: 2, cq_mod: 1}, bottleneck: window}
