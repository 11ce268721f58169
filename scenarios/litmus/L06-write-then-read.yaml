version: 1
description: A READ sees an earlier WRITE of its queue pair, where requests are delivered in order.
nodes:
  a: {buffers: {result: 8}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: z}
      - read: {qp: ab, local: result, remote: z}
      - poll: {cq: ab.send, count: 2}
observe: {result: u64(a.result)}
expect:
  - {profile: rc, verdict: pass, forbidden: {result: 0}}
  - {profile: rc-relaxed, verdict: pass, forbidden: {result: 0}}
  - {profile: srd, verdict: pass, allowed: {result: 0}}
