version: 1
description: The lines of one message land in any order, unless the device orders the message or each 128-byte block.
params: {size: 192, relaxed_region: 0}
nodes:
  a: {buffers: {message: {size: size, fill: 1}}}
  b: {buffers: {message: {size: size, relaxed: relaxed_region}}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: message, remote: message}
      - poll: ab.send
  reader:
    node: b
    steps:
      - set: {last: u8(message + size - 1), first: u8(message)}
observe: {last: reader.last, first: reader.first}
expect:
  - {profile: rc, verdict: pass, allowed: {last: 1, first: 0}}
  - {profile: srd, verdict: pass, allowed: {last: 1, first: 0}}
  - {profile: scif, verdict: pass, allowed: {last: 1, first: 0}}
  - {profile: rc-inorder, verdict: pass, forbidden: {last: 1, first: 0}}
  - {profile: rc-inorder, set: {relaxed_region: 1}, verdict: pass, allowed: {last: 1, first: 0}}
  - {assume: [block-order], set: {size: 128}, verdict: pass, forbidden: {last: 1, first: 0}}
  - {assume: [block-order], verdict: pass, allowed: {last: 1, first: 0}}
