version: 1
description: A completion in host memory says nothing of data in GPU memory, until a loopback READ or a flush call.
params: {read_back: 0, flush_call: 0}
nodes:
  a: {}
  b: {buffers: {data: {size: 8, memory: gpu}, scratch: 8}}
connections:
  ab: {between: [a, b]}
  loopback: {between: [b, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: data}
      - send: {qp: ab}
      - poll: {cq: ab.send, count: 2}
  proxy:
    node: b
    steps:
      - recv: {qp: ab}
      - poll: ab.recv
      - if: read_back
        then:
          - read: {qp: loopback, local: scratch, remote: data}
          - poll: loopback.send
      - if: flush_call
        then:
          - gpu_flush
      - signal: arrived
  kernel:
    node: b
    steps:
      - wait_signal: arrived
      - set: {seen: u64(data)}
observe: {data: kernel.seen}
expect:
  - {verdict: pass, allowed: {data: 0}}  # L41a
  - {assume: [gpu-order], verdict: pass, forbidden: {data: 0}}
  - {set: {read_back: 1}, verdict: pass, forbidden: {data: 0}}  # L41b
  - {set: {flush_call: 1}, verdict: pass, forbidden: {data: 0}}
