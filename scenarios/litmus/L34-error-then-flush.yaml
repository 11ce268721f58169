version: 1
description: The first failure puts a queue pair in the error state, and the good request behind it is flushed.
allow: [completion-error]
nodes:
  a: {buffers: {x: {size: 8, value: 1}}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: x, remote: z, lkey: 0}  # 0 is never a valid key.
      - write: {qp: ab, local: x, remote: z}
      - poll: {cq: ab.send, as: bad}
      - poll: {cq: ab.send, as: good}
observe: {first: writer.bad.status, second: writer.good.status, z: u64(b.z)}
expect:
  - {profile: rc, verdict: pass, outcomes: [{first: loc_prot_err, second: wr_flush_err, z: 0}]}
  - {profile: soft-roce, verdict: pass, outcomes: [{first: loc_qp_op_err, second: wr_flush_err, z: 0}]}
