version: 1
description: A request that the peer refuses breaks a reliable connection. On EFA it fails alone.
allow: [completion-error]
nodes:
  a: {buffers: {x: {size: 8, value: 1}}}
  b: {buffers: {locked: {size: 8, rights: [remote-read]}, open: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: x, remote: locked}
      - poll: {cq: ab.send, as: refused}
      - write: {qp: ab, local: x, remote: open}
      - poll: {cq: ab.send, as: later}
observe: {first: writer.refused.status, second: writer.later.status, open: u64(b.open)}
expect:
  - {profile: rc, verdict: pass, outcomes: [{first: rem_access_err, second: wr_flush_err, open: 0}]}
  - {profile: efa, verdict: pass, outcomes: [{first: rem_access_err, second: success, open: 1}]}
