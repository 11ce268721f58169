version: 1
description: >
  A large message goes without a copy. The sender registers it and sends the key; the receiver READs it, and says
  when it has. That reply can pass the READ unless it is fenced, and the sender then reuses its buffer too early.
params: {size: 128, fenced: 1}
nodes:
  a: {buffers: {message: {size: size, fill: 7, registered: false}}}
  b: {buffers: {inbox: size}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - register: {at: message, size: size, rights: [remote-read], as: key}
      - recv: {qp: ab}
      - send: {qp: ab, imm: key}
      - poll: ab.send
      - poll: ab.recv
      - fill: {at: message, size: size, byte: 0}
      - deregister: {key: key}
  receiver:
    node: b
    steps:
      - recv: {qp: ab}
      - poll: {cq: ab.recv, as: offer}
      - read: {qp: ab, local: inbox, remote: message, rkey: offer.imm}
      - send: {qp: ab, fence: fenced}
      - poll: {cq: ab.send, count: 2}
      - assert: filled(inbox, size, 7)
expect:
  - {verdict: pass}
  - {profile: rc-relaxed, verdict: pass}
  - {set: {fenced: 0}, verdict: assertion}
