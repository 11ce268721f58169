# perftest's bandwidth loop. The including file defines the procedure `request(number, wanted)`, which adds one request to
# a chain.
version: 1
include: _pair.yaml
params:
  size: 64KiB
  iterations: 5000  # For each queue pair.
  depth: 128
  qps: 1
  cq_mod: 100       # Every so many requests, one is signaled.
  post_list: 1      # Requests for each doorbell.
  rx_depth: 512
  bidirectional: 0
  batch: min(post_list, depth)
  period: min(cq_mod, depth - batch + 1)
nodes:
  host:
    count: 2
    buffers:
      outbox: {size: size, relaxed: relaxed_ordering}
      inbox: {size: size, relaxed: relaxed_ordering}
      counts: {size: 16 * qps, registered: false}
    cqs:
      sent: {depth: depth * qps}
      received: {depth: rx_depth * qps}
connections:
  lane:
    count: qps
    between: [host(0), host(1)]
    service: uc if unreliable else rc
    send_depth: depth
    recv_depth: rx_depth
    send_cq: sent
    recv_cq: received
    max_inline: inline
    max_reads: max_reads
procedures:
  # Fills each queue pair's window in turn, then polls. Only those from `lowest` to `highest` can have room.
  stream:
    steps:
      - set: {highest: qps - 1}
      - while: completed < iterations * qps
        do:
          - repeat: highest - lowest + 1
            as: q
            do:
              - call: refill(lowest + q)
          - set: {lowest: qps, highest: 0}
          - poll: {cq: sent, as: wc}
          - while: wc.found
            do:
              - set: {lowest: "min(lowest, wc.id % qps)", highest: "max(highest, wc.id % qps)"}
              - set: {at: 16 * (wc.id % qps) + 8, done: wc.id / qps}
              - set: {completed: completed + done - u64(counts + at)}
              - store: {at: counts + at, value: done}
              - try_poll: {cq: sent, as: wc}
  refill:
    args: [q]
    steps:
      - set: {posted: u64(counts + 16 * q), room: u64(counts + 16 * q + 8) + depth}
      - while: posted < iterations and posted + batch <= room
        do:
          - chain: lane(q)
            do:
              - repeat: min(batch, iterations - posted)
                do:
                  - set: {posted: posted + 1}
                  - call: request(posted * qps + q, posted % period == 0 or posted == iterations)
      - store: {at: counts + 16 * q, value: posted}
