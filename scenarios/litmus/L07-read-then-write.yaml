version: 1
description: A READ can see a later WRITE of its queue pair, unless that WRITE is fenced.
params: {fenced: 0}
nodes:
  a: {buffers: {result: 8}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - read: {qp: ab, local: result, remote: z}
      - write: {qp: ab, value: 1, remote: z, fence: fenced}
      - poll: {cq: ab.send, count: 2}
observe: {result: u64(a.result)}
expect:
  - {verdict: pass, allowed: {result: 1}}  # L07a
  - {set: {fenced: 1}, verdict: pass, forbidden: {result: 1}}  # L07b
