version: 1
description: A READ of several lines is no snapshot, and without read-order it samples them in any order.
nodes:
  a: {buffers: {copy: 128}}
  b: {buffers: {record: 128}}
connections:
  ab: {between: [a, b]}
threads:
  reader:
    node: a
    steps:
      - read: {qp: ab, local: copy, remote: record}
      - poll: ab.send
  owner:
    node: b
    steps:
      - store: {at: record + 64, value: 1}
      - store: {at: record, value: 1}
observe: {first: u64(a.copy), last: u64(a.copy + 64)}
expect:
  - {verdict: pass, allowed: {first: 1, last: 0}}
  - {assume: [read-order], verdict: pass, forbidden: {first: 1, last: 0}}
