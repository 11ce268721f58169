# A ring through all ranks, node by node, for each NIC. In each step every rank passes a chunk to the next.
# A chunk that enters a node leaves it `local` steps later. With one rank on a node, chunks go in slices, so
# that adding one overlaps with sending another.
version: 1
include: _collective.yaml
params:
  steps: ranks - 1
  adding_steps: 0      # The first so many add what they receive.
  chunk: array / ranks # What a rank passes on in one step, over all rings.
  rings: nics
  slices: max(min(chunk / rings / 256KiB, 4) if local == 1 else 1, chunk / rings / 1GiB + 1)
  message: max(chunk / rings / slices, 1)
  lag: local * slices
  total: steps * slices
  depth: 4
  receives: lag + 2 * depth if waits_for_receives else total
connections:
  ring:
    count: [simulated_nodes, simulated_nics]
    as: [i, n]
    between: [server(i), server((i + 1) % simulated_nodes)]
    nic: n
    send_depth: depth
    recv_depth: receives
threads:
  proxy:
    count: lanes
    as: me
    where: me % simulated_nics < rings
    node: server(me / simulated_nics)
    steps:
      - set:
          n: me % simulated_nics
          left: ring((me / simulated_nics + simulated_nodes - 1) % simulated_nodes, n)
          right: ring(me / simulated_nics, n)
      - repeat: receives
        do:
          - recv: {qp: left}
      - call: start
      - measure: collective
        bytes: array / simulated_nodes / min(rings, simulated_nics)
        messages: 1
        do:
          - repeat: total
            as: k
            do:
              - if: total > lag and k >= lag
                then:
                  - call: take(left, k - lag, 0)
              - if: local == 1 and adding_steps > 0 and total > lag and lag <= k < lag + adding_steps * slices
                then:
                  - call: pass_locally(chunk / slices)
              - compute: overhead / slices
              - if: total > depth and k >= depth
                then:
                  - poll: right.send
              - write: {qp: right, local: source(n), remote: target(n), size: message, imm: k}
              - if: local > 1
                then:
                  - call: pass_locally(chunk / slices)
          - repeat: min(lag, total)
            as: k
            do:
              - call: take(left, max(total - lag, 0) + k, 0)
      - poll: {cq: right.send, count: "min(depth, total)"}
