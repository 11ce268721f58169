version: 1
description: >
  The receiver takes the last byte of a message as the sign that all of it has arrived. Beyond one line,
  that needs a device that stores messages upwards.
params: {size: 192}
nodes:
  a: {buffers: {data: {size: size, fill: 7}}}
  b: {buffers: {data: size}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, local: data, remote: data}
      - poll: ab.send
  receiver:
    node: b
    steps:
      - await: u8(data + size - 1) == 7
      - assert: filled(data, size, 7)
expect:
  - {profile: rc, verdict: assertion}
  - {profile: rc, set: {size: 64}, verdict: pass}
  - {profile: rc-inorder, verdict: pass}
