version: 1
description: The key of an atomic's result is checked last, so the request can fail after it has changed the target.
allow: [completion-error]
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {x: {size: 8, value: 2}}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - compare_swap: {qp: ab, local: old, lkey: 0, remote: x, expect: 2, swap: 3}  # 0 is never a valid key.
      - poll: {cq: ab.send, as: wc}
observe: {ok: client.wc.ok, x: u64(b.x)}
expect:
  - {verdict: pass, allowed: {ok: 0, x: 3}, forbidden: {ok: 1}}
