version: 1
description: >
  A ring all-reduce of `size` bytes: ranks - 1 steps that add a chunk and pass it on, then as many that hand the sums
  round. Only the first word of each chunk is really added; `reduce_rate` is what adding all of it would cost.
include: _arrivals.yaml
params:
  ranks: 8
  size: 8MiB
  iterations: 10
  reduce_rate: 400Gb/s
  fat_tree: 0
  chunk: max(size / ranks / 8, 1) * 8
  steps: 2 * (ranks - 1)
network: {topology: fat-tree if fat_tree else star}
nodes:
  # No rank can be a whole lap ahead of the next, so a slot for each step of two rounds is never overrun.
  rank: {count: ranks, buffers: {data: chunk * ranks, inbox: chunk * steps * 2}}
connections:
  ring:
    count: ranks
    as: i
    between: [rank(i), rank((i + 1) % ranks)]
    send_depth: 1
    recv_depth: ranks + 1
procedures:
  exchange:
    args: [me, round, step]
    shares: [early]
    steps:
      - set:
          left: ring((me + ranks - 1) % ranks)
          out: (me + 2 * ranks - step) % ranks * chunk
          in: (me + 2 * ranks - step - 1) % ranks * chunk
          slot: (round % 2 * steps + step) * chunk
      - write: {qp: ring(me), local: data + out, size: chunk, remote: inbox + slot, imm: round * steps + step}
      - call: take(left, round * steps + step, 0)
      - if: step < ranks - 1
        then:
          - compute: chunk * 8 * 1us / (reduce_rate / 1000000)
          - store: {at: data + in, value: u64(data + in) + u64(inbox + slot)}
        else:
          - store: {at: data + in, value: u64(inbox + slot)}
      - poll: ring(me).send
threads:
  worker:
    count: ranks
    as: me
    node: rank(me)
    steps:
      - repeat: ranks + 1
        do:
          - recv: {qp: ring((me + ranks - 1) % ranks)}
      - barrier: ready
      - repeat: iterations
        as: round
        do:
          - repeat: ranks
            as: c
            do:
              - store: {at: data + c * chunk, value: me + c}
          - measure: all_reduce
            do:
              - repeat: steps
                as: step
                do:
                  - call: exchange(me, round, step)
          - repeat: ranks
            as: c
            do:
              - assert: u64(data + c * chunk) == ranks * (ranks - 1) / 2 + ranks * c
expect:
  - {verdict: pass, set: {ranks: 2, size: 16, iterations: 2}}
  - {verdict: pass, profile: efa, random: 20, set: {ranks: 2, size: 16, iterations: 1}}
  - {command: run, verdict: pass, measures: {all_reduce: {latency: {min: 1.17ms, max: 1.4ms}}}}
