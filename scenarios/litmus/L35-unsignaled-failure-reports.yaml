version: 1
description: A request that fails has a completion even if it was unsignaled, and leaves the target alone.
allow: [completion-error]
nodes:
  a: {}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: z, rkey: 0, signaled: false}  # 0 is never a valid key.
      - poll: {cq: ab.send, as: wc}
observe: {status: writer.wc.status, z: u64(b.z)}
expect:
  - {verdict: pass, outcomes: [{status: rem_access_err, z: 0}]}
