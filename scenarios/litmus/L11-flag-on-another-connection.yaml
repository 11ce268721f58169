version: 1
description: Queue pairs are independent. Waiting for a WRITE's completion does not order it; reading it back does.
params: {wait: 0, read_back: 0}
nodes:
  a: {buffers: {scratch: 8}}
  b: {buffers: {data: 8, flag: 8}}
connections:
  bulk: {between: [a, b]}
  control: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: bulk, value: 1, remote: data}
      - if: read_back
        then:
          - read: {qp: bulk, local: scratch, remote: data}
      - if: wait
        then:
          - poll: {cq: bulk.send, count: 1 + read_back}
      - write: {qp: control, value: 1, remote: flag}
      - poll: control.send
  reader:
    node: b
    steps:
      - set: {saw_flag: u64(flag), saw_data: u64(data)}
observe: {flag: reader.saw_flag, data: reader.saw_data}
expect:
  - {verdict: pass, allowed: {flag: 1, data: 0}}  # L11a
  - {set: {wait: 1}, verdict: pass, allowed: {flag: 1, data: 0}}  # L11b
  - {set: {wait: 1, read_back: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}  # L11c
