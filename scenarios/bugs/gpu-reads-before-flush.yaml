# Modelled on https://github.com/ROCm/rccl/pull/1376
# and https://github.com/ROCm/rccl/pull/1570
version: 1
description: >
  The receive completion is in host memory while the data is still on its way into the GPU.
  A loopback READ of the buffer pushes it there before the kernel is told.
params: {flush: 0}
nodes:
  a: {buffers: {data: {size: 64, fill: 7}}}
  b: {buffers: {data: {size: 64, memory: gpu}, scratch: 8}}
connections:
  ab: {between: [a, b]}
  loopback: {between: [b, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, local: data, remote: data, imm: 1}
      - poll: ab.send
  proxy:
    node: b
    steps:
      - recv: {qp: ab}
      - poll: ab.recv
      - if: flush
        then:
          - read: {qp: loopback, local: scratch, remote: data}
          - poll: loopback.send
      - signal: arrived
  kernel:
    node: b
    steps:
      - wait_signal: arrived
      - assert: filled(data, 64, 7)
expect:
  - {verdict: assertion}
  - {set: {flush: 1}, verdict: pass}
  - {assume: [gpu-order], verdict: pass}
