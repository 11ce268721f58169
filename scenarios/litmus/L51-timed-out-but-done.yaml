version: 1
description: An atomic that runs out of retries may or may not have been carried out.
faults: {kinds: [link-down]}
allow: [completion-error]
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {x: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - fetch_add: {qp: ab, local: old, remote: x, add: 1}
      - poll: {cq: ab.send, as: wc}
observe: {status: client.wc.status, x: u64(b.x)}
expect:
  - verdict: pass
    outcomes: [{status: success, x: 1}, {status: retry_exc_err, x: 0}, {status: retry_exc_err, x: 1}]
