version: 1
description: A message and its flag, with an answer.
profile: rc
params: {size: 2 * 64, rounds: 1}
nodes:
  a: {buffers: {data: {size: size, fill: 7}, old: 8}, cqs: {done: {depth: 4}}}
  b: {buffers: {data: size, flag: 8, count: {size: 8, value: 40}}}
connections:
  ab: {between: [a, b], send_depth: 4, a: {send_cq: done}}
threads:
  sender:
    node: a
    steps:
      - repeat: rounds
        as: i
        do:
          - measure: delivery
            do:
              - write: {qp: ab, local: data, remote: data, signaled: false}
              - write: {qp: ab, value: i + 1, remote: flag, id: 9}
              - poll: {cq: done, as: wc}
      - assert: wc.ok and wc.id == 9
      - fetch_add: {qp: ab, local: old, remote: count, add: 2}
      - poll: done
      - signal: finished
  receiver:
    node: b
    steps:
      - await: u64(flag) == rounds
      - assert: filled(data, size, 7)
      - compute: 2us
      - wait_signal: finished
final: [u64(a.old) == 40]
observe: {total: u64(b.count)}
expect:
  - {verdict: pass, outcomes: [{total: 42}]}
  - {verdict: assertion, without: [write-order], set: {size: 64}}
  - {verdict: pass, command: run}
