version: 1
description: A completed WRITE may be invisible to a third node that is told of it, until it has been read back.
params: {read_back: 0}
nodes:
  a: {buffers: {scratch: 8}}
  b: {buffers: {data: 8}}
  c: {buffers: {flag: 8, result: 8}}
connections:
  ab: {between: [a, b]}
  ac: {between: [a, c]}
  cb: {between: [c, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: data}
      - if: read_back
        then:
          - read: {qp: ab, local: scratch, remote: data}
      - poll: {cq: ab.send, count: 1 + read_back}
      - write: {qp: ac, value: 1, remote: flag}
      - poll: ac.send
  reader:
    node: c
    steps:
      - set: {saw_flag: u64(flag)}
      - read: {qp: cb, local: result, remote: data}
      - poll: cb.send
observe: {flag: reader.saw_flag, data: u64(c.result)}
expect:
  - {verdict: pass, allowed: {flag: 1, data: 0}}  # L16a
  - {set: {read_back: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}  # L16b
