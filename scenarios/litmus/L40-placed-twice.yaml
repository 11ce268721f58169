version: 1
description: Without write-once, bytes can be stored again until the completion, over what the receiver has put there.
nodes:
  a: {}
  b: {buffers: {flag: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - barrier: ready
      - write: {qp: ab, value: 1, remote: flag, imm: 0}
      - poll: ab.send
  reader:
    node: b
    steps:
      - recv: {qp: ab}
      - barrier: ready
      - await: u64(flag) == 1
      - store: {at: flag, value: 0}
      - poll: ab.recv
      - set: {seen: u64(flag)}
observe: {flag: reader.seen}
expect:
  - {profile: rc, verdict: pass, forbidden: {flag: 1}}
  - {profile: srd, verdict: pass, allowed: {flag: 1}}
  - {profile: srd, assume: [write-once], verdict: pass, forbidden: {flag: 1}}
