version: 1
description: On rc this fails in a completion. Soft-RoCE refuses it at the post.
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {words: 16}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - fetch_add: {qp: ab, local: old, remote: words + 4, add: 1}
      - poll: ab.send
expect:
  - {verdict: pass}  # Wrong, on purpose.
