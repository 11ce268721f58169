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
  period: min(cq_mod, depth - batch + 1) if device_unsignaled else 1
  receives: rx_depth
nodes:
  host:
    count: 2
    buffers:
      outbox: {size: size, relaxed: relaxed_ordering}
      inbox: {size: size, relaxed: relaxed_ordering}
      counts: {size: 16 * qps, registered: false}
    cqs:
      sent: {depth: depth * qps}
      received: {depth: receives * qps}
connections:
  lane:
    count: qps
    between: [host(0), host(1)]
    service: uc if unreliable else rc
    send_depth: depth
    recv_depth: receives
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
          - while: wc.found and completed < iterations * qps
            do:
              - set: {which: wc.id % qps if qps > 1 else 0}
              - set: {lowest: "min(lowest, which)", highest: "max(highest, which)", at: 16 * which + 8}
              # Where each request has a completion, they are counted, because on SRD they come in any order.
              - set: {more: 1 if period == 1 else wc.id / qps - u64(counts + at)}
              - set: {completed: completed + more}
              # The count never passes `iterations`. Saying so bounds the values that `check` has to consider.
              - store: {at: counts + at, value: "min(u64(counts + at) + more, iterations)"}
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
