version: 1
description: >
  A bad local key gives loc_prot_err on rc, and another status on Soft-RoCE. That excuses the first entry, but
  not the second, which is wrong on any device.
params: {wrong: 0}
nodes:
  a: {buffers: {data: {size: 8, registered: false}}}
  b: {buffers: {data: 8}}
connections:
  ab: {between: [a, b]}
allow: [completion-error]
threads:
  client:
    node: a
    steps:
      - write: {qp: ab, local: data, remote: data}
      - poll: {cq: ab.send, as: wc}
      - assert: wc.ok if wrong else wc.status == loc_prot_err
expect:
  - {verdict: pass}
  - {set: {wrong: 1}, verdict: pass}
