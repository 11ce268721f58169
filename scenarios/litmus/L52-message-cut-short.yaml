version: 1
description: On UC a loss can leave part of a WRITE in place, and the sender is told of success.
nodes:
  a: {buffers: {message: {size: 128, fill: 1}}}
  b: {buffers: {message: 128}}
connections:
  ab: {between: [a, b], service: uc}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: message, remote: message}
      - poll: {cq: ab.send, as: wc}
observe: {ok: writer.wc.ok, first: u8(b.message), last: u8(b.message + 127)}
expect:
  - {verdict: pass, allowed: [{first: 1, last: 0}, {first: 0, last: 0}], forbidden: {ok: 0}}
