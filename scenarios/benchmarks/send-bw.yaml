version: 1
description: "ib_send_bw: a stream of SENDs, while the other end polls and posts receives again."
include: _bandwidth.yaml
params:
  size: min(64KiB, device_max_send_size)
  iterations: 5000 if waits_for_receives else min(5000, device_max_recv_depth)
  # ib_send_bw has no flow control. If a SEND does not wait for its receive, all are posted beforehand.
  receives: rx_depth if waits_for_receives else max(rx_depth, iterations)
procedures:
  request:
    args: [number, wanted]
    steps:
      - send: {local: outbox, inline: size <= inline, id: number, signaled: wanted}
threads:
  streamer:
    count: 1 + bidirectional
    node: host(index)
    steps:
      - barrier: ready
      - measure: send
        do:
          - call: stream()
  receiver:
    count: 1 + bidirectional
    node: host(1 - index)
    steps:
      - repeat: min(receives, iterations) * qps
        as: i
        do:
          - recv: {qp: lane(i % qps), local: inbox}
      - barrier: ready
      - repeat: iterations * qps
        do:
          - poll: {cq: received, as: wc}
          - recv: {qp: wc.qp, local: inbox}
expect:
  - {verdict: pass, set: {size: 8, iterations: 4, depth: 2, cq_mod: 2, rx_depth: 2}}
  - {verdict: pass, profile: efa, set: {size: 8, iterations: 4, depth: 2, rx_depth: 2}}
  - {command: run, verdict: pass, profile: efa, set: {iterations: 1000}}
  - {command: run, verdict: pass, measures: {send: {bandwidth: {min: 95Gb/s, max: 100Gb/s}}}}
