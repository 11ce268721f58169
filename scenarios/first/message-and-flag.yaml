version: 1
description: A WRITE carries a message, and a second one announces it. The fixed form announces it with an immediate.
params: {size: 128, fixed: false}
nodes:
  a: {buffers: {data: {size: size, fill: 7}}}
  b: {buffers: {data: size, flag: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - measure: delivery
        do:
          - if: fixed
            then:
              - write: {qp: ab, local: data, remote: data, imm: 1}
            else:
              - write: {qp: ab, local: data, remote: data, signaled: false}
              - write: {qp: ab, value: 1, remote: flag}
          - poll: ab.send
  receiver:
    node: b
    steps:
      - if: fixed
        then:
          - recv: {qp: ab}
          - poll: ab.recv
        else:
          - await: u64(flag) == 1
      - assert: filled(data, size, 7)
expect:
  - {profile: rc, verdict: pass}
  - {profile: rc-relaxed, verdict: assertion}
  - {profile: rc-relaxed, set: {fixed: true}, verdict: pass}
