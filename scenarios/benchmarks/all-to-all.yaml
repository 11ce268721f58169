version: 1
description: >
  Every rank WRITEs a block to every other, each starting with its own neighbour, and ends a round when all blocks
  for it have announced themselves with an immediate.
params: {ranks: 8, size: 64KiB, iterations: 20, depth: 4, fat_tree: 0}
network: {topology: fat-tree if fat_tree else star}
nodes:
  rank:
    count: ranks
    buffers:
      outbox: {size: size, fill: index % 255 + 1}
      inbox: size * ranks
    cqs:
      sent: {depth: depth}
      received: {depth: 2 * ranks}
connections:
  mesh:
    count: [ranks, ranks]
    as: [i, j]
    where: i < j
    between: [rank(i), rank(j)]
    send_depth: 2
    recv_depth: 2
    send_cq: sent
    recv_cq: received
procedures:
  # A neighbour can be one round ahead, so blocks are counted by the parity of their round.
  gather:
    args: [round]
    shares: [early]
    steps:
      - set: {arrived: early, early: 0}
      - while: arrived < ranks - 1
        do:
          - poll: {cq: received, as: wc}
          - recv: {qp: wc.qp}
          - set: {arrived: arrived + (wc.imm == round % 2), early: early + (wc.imm != round % 2)}
threads:
  worker:
    count: ranks
    as: me
    node: rank(me)
    steps:
      - repeat: 2 * (ranks - 1)
        as: k
        do:
          - recv: {qp: "mesh(me, (me + 1 + k / 2) % ranks)"}
      - barrier: ready
      - repeat: iterations
        as: round
        do:
          - measure: exchange
            do:
              - repeat: ranks - 1
                as: k
                do:
                  - if: k >= depth
                    then:
                      - poll: sent
                  - write: {qp: "mesh(me, (me + 1 + k) % ranks)", local: outbox, remote: inbox + me * size, imm: round % 2}
              - poll: {cq: sent, count: "min(depth, ranks - 1)"}
              - call: gather(round)
final:
  - {count: ranks - 1, as: i, assert: "filled(rank(0).inbox + (i + 1) * size, size, (i + 1) % 255 + 1)"}
expect:
  - {verdict: pass, set: {ranks: 2, size: 8, iterations: 2}}
  - {command: run, verdict: pass, set: {size: 1MiB}, measures: {exchange: {bandwidth: {min: 760Gb/s, max: 800Gb/s}}}}
