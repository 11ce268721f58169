version: 1
description: >
  An all-reduce by two binary trees of nodes for each NIC, each with half of the data. The inner nodes of one are the
  leaves of the other. Slices are added on their way up to the root, and handed down while later ones still rise.
include: _collective.yaml
params:
  sides: 2
  reposts: false
  share: array / nics / 2
  slices: max(min(share / 64KiB, 32), share / 1GiB + 1)
  message: max(share / slices, 1)
  trees: 2 * simulated_nics
  # Inside a node, GPUs form a chain and CPUs a tree.
  hops: local - 1 if on_gpus else (local > 1) + (local > 2) + (local > 4) + (local > 8) + (local > 16) + (local > 32)
signals:
  summed: {count: trees}
connections:
  # From the node at place p of tree t to its parent. Odd trees count the nodes from the other end.
  edge:
    count: [simulated_nodes, trees]
    as: [p, t]
    where: p > 0
    between:
      - server(simulated_nodes - 1 - p if t % 2 else p)
      - server(simulated_nodes - 1 - (p - 1) / 2 if t % 2 else (p - 1) / 2)
    nic: t / 2
    send_depth: slices
    recv_depth: slices
procedures:
  expect_slices:
    args: [q]
    steps:
      - repeat: slices
        do:
          - recv: {qp: q}
  # A rank handles a slice of every tree, on its way up and down.
  handle:
    args: [times]
    steps:
      - compute: overhead * times
      - call: pass_locally(2 * array / slices * times)
threads:
  up:
    count: simulated_nodes * trees
    as: me
    node: server(simulated_nodes - 1 - me / trees if me % 2 else me / trees)
    steps:
      - set: {p: me / trees, t: me % trees, children: "max(min(simulated_nodes - 2 * p - 1, 2), 0)"}
      - repeat: children
        as: c
        do:
          - call: expect_slices(edge(2 * p + 1 + c, t))
      - call: start
      - call: handle(hops)
      - repeat: slices
        as: k
        do:
          - repeat: children
            as: c
            do:
              - call: take(edge(2 * p + 1 + c, t), k, c)
          - call: handle(1)
          - if: p == 0
            then:
              - signal: summed(t)
            else:
              - write: {qp: "edge(p, t)", local: source(t / 2), remote: target(t / 2), size: message, imm: k}
  down:
    count: simulated_nodes * trees
    as: me
    node: server(simulated_nodes - 1 - me / trees if me % 2 else me / trees)
    steps:
      - set: {p: me / trees, t: me % trees, children: "max(min(simulated_nodes - 2 * p - 1, 2), 0)"}
      - if: p > 0
        then:
          - call: expect_slices(edge(p, t))
      - call: start
      - measure: collective
        bytes: array / simulated_nodes / trees
        messages: 1
        do:
          - repeat: slices
            as: k
            do:
              - if: p == 0
                then:
                  - wait_signal: summed(t)
                else:
                  - call: take(edge(p, t), k, 0)
              - compute: overhead
              - repeat: children
                as: c
                do:
                  - write: {qp: "edge(2 * p + 1 + c, t)", local: source(t / 2), remote: target(t / 2), size: message, imm: k}
          - call: handle(hops)
          - barrier: done
expect:
  - {verdict: pass, set: {nodes: 2, size: 16}}
  # An inner node sends its half up and to two children, and the other half up: twice 8 MiB takes 1.34 ms.
  - {command: run, verdict: pass, set: {on_gpus: true, nodes: 8}, measures: {collective: {latency: {min: 1.34ms, max: 1.7ms}}}}
  # Small messages cross 2 * 6 links, where a ring of 64 nodes has 126 steps.
  - {command: run, verdict: pass, set: {nodes: 64, size: 8}, measures: {collective: {latency: {min: 12us, max: 30us}}}}
  - command: run
    verdict: pass
    set: {on_gpus: true, nodes: 8, size: 1MiB, size_is_block: true}
    measures: {collective: {latency: {min: 1.34ms, max: 1.7ms}, bandwidth: {min: 39Gb/s, max: 51Gb/s}}}
