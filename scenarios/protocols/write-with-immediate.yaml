version: 1
description: >
  The portable form of flag-after-data. The WRITE carries an immediate, and the receive completion says that
  all of it has landed, on every profile.
params: {size: 128}
nodes:
  a: {buffers: {data: {size: size, fill: 7}}}
  b: {buffers: {data: size}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - barrier: ready
      - measure: transfer
        do:
          - write: {qp: ab, local: data, remote: data, imm: 1}
          - poll: ab.send
  receiver:
    node: b
    steps:
      - recv: {qp: ab}
      - barrier: ready
      - poll: {cq: ab.recv, as: wc}
      - assert: wc.size == size
      - assert: filled(data, size, 7)
expect:
  - {profile: rc, verdict: pass}
  - {profile: rc-relaxed, verdict: pass}
  - {profile: srd, verdict: pass}
