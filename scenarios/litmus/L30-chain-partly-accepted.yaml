version: 1
description: Of a chain that does not fit, the requests before the first refused one stay posted, and are carried out.
nodes:
  a: {}
  b: {buffers: {words: 24}}
connections:
  ab: {between: [a, b], send_depth: 2}
threads:
  writer:
    node: a
    steps:
      - chain: ab
        accepted: taken
        do:
          - write: {value: 1, remote: words}
          - write: {value: 1, remote: words + 8}
          - write: {value: 1, remote: words + 16}
      - poll: {cq: ab.send, count: taken}
observe: {accepted: writer.taken, first: u64(b.words), second: u64(b.words + 8), third: u64(b.words + 16)}
expect:
  - {verdict: pass, outcomes: [{accepted: 2, first: 1, second: 1, third: 0}]}
