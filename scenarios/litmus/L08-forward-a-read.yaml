version: 1
description: A WRITE that forwards a READ's result needs the fence, and must not be inline.
params: {fenced: 0, copy_inline: 0}
nodes:
  a: {buffers: {relay: 8}}
  b: {buffers: {z: {size: 8, value: 1}, y: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - read: {qp: ab, local: relay, remote: z}
      - write: {qp: ab, local: relay, remote: y, fence: fenced, inline: copy_inline}
      - poll: {cq: ab.send, count: 2}
observe: {y: u64(b.y)}
expect:
  - {verdict: pass, allowed: {y: 0}}  # L08a
  - {set: {fenced: 1}, verdict: pass, forbidden: {y: 0}}  # L08b
  - {set: {fenced: 1, copy_inline: 1}, verdict: pass, allowed: {y: 0}}  # Copied at the post.
