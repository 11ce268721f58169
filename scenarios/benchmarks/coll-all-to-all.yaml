version: 1
description: >
  An all-to-all. Each rank first copies its own block. Then each node sends to the next but k, for each k in turn,
  while its ranks exchange their blocks with each other.
include: _collective.yaml
params:
  block: array / ranks
  to_a_node: local * local * block / nics
  slices: to_a_node / 1GiB + 1
  total: (nodes - 1) * slices
  # With only two long messages in flight, the senders would drift apart and meet at one receiver.
  depth: 2 if to_a_node < 1MiB else min(total, 64)
connections:
  mesh:
    count: [simulated_nodes, lanes]
    as: [i, lane]
    where: i < lane / simulated_nics
    between: [server(i), server(lane / simulated_nics)]
    nic: lane % simulated_nics
    send_depth: depth
    recv_depth: total / (simulated_nodes - 1) + slices
    send_cq: sent(lane % simulated_nics)
    recv_cq: received(lane % simulated_nics)
procedures:
  # The queue pair of a lane to the node that its kth message goes to (1), or comes from (-1).
  pair_for:
    args: [me, k, direction]
    steps:
      - set:
          here: me / simulated_nics
          there: (here + simulated_nodes + direction * (1 + k / slices % (simulated_nodes - 1))) % simulated_nodes
      - return: mesh(min(here, there), max(here, there) * simulated_nics + me % simulated_nics)
threads:
  proxy:
    count: lanes
    as: me
    node: server(me / simulated_nics)
    steps:
      - set: {n: me % simulated_nics}
      - repeat: total
        as: k
        do:
          - {call: "pair_for(me, k, -1)", as: from}
          - recv: {qp: from}
      - call: start
      - measure: collective
        bytes: array / lanes
        messages: 1
        do:
          - call: pass_locally(block)
          - repeat: total
            as: k
            do:
              - compute: overhead * local / slices
              - if: total > depth and k >= depth
                then:
                  - poll: sent(n)
              - {call: "pair_for(me, k, 1)", as: to}
              - write: {qp: to, local: source(n), remote: target(n), size: "max(to_a_node / slices, 1)", imm: k}
          - compute: overhead * (local - 1)
          - call: pass_locally(block * (local - 1))
          - poll: {cq: received(n), count: total}
      - poll: {cq: sent(n), count: "min(depth, total)"}
expect:
  - {verdict: pass, set: {nodes: 2, size: 16}}
  # Each link carries 3/4 of 8 MiB, which takes 503 us at 100 Gb/s.
  - {command: run, verdict: pass, set: {on_gpus: true}, measures: {collective: {latency: {min: 503us, max: 530us}}}}
  # Two nodes share a link up, and 2/3 of what each sends must take it.
  - command: run
    verdict: pass
    set: {on_gpus: true, leaf: 2, oversubscription: 2}
    measures: {collective: {latency: {min: 600us, max: 900us}}}
