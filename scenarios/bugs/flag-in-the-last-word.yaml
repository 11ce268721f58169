# Modelled on https://github.com/NVIDIA/nccl/issues/786
# and https://github.com/NVIDIA/nccl/pull/2053
version: 1
description: >
  A 128-byte slot ends in its own flag, but its two lines can land in either order.
  That is safe only where the device keeps such blocks in order; elsewhere, wait for a completion.
params: {use_completion: 0, payload: 120}
nodes:
  a: {buffers: {slot: {size: payload + 8, fill: 7}}}
  b: {buffers: {slot: payload + 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - store: {at: slot + payload, value: 1}
      - if: use_completion
        then:
          - write: {qp: ab, local: slot, remote: slot, imm: 1}
        else:
          - write: {qp: ab, local: slot, remote: slot}
      - poll: ab.send
  receiver:
    node: b
    steps:
      - if: use_completion
        then:
          - recv: {qp: ab}
          - poll: ab.recv
        else:
          - await: u64(slot + payload) == 1
      - assert: filled(slot, payload, 7)
expect:
  - {verdict: assertion}
  - {assume: [block-order], verdict: pass}
  - {set: {use_completion: 1}, verdict: pass}
