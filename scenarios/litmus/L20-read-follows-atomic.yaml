version: 1
description: A READ samples memory only after an earlier atomic of its queue pair.
nodes:
  a: {buffers: {flag: 8, data: 8}}
  b: {buffers: {flag: 8, data: 8}}
connections:
  ab: {between: [a, b]}
threads:
  reader:
    node: a
    steps:
      - compare_swap: {qp: ab, local: flag, remote: flag, expect: 8, swap: 9}
      - read: {qp: ab, local: data, remote: data}
      - poll: {cq: ab.send, count: 2}
  owner:
    node: b
    steps:
      - store: {at: data, value: 1}
      - store: {at: flag, value: 1}
observe: {flag: u64(a.flag), data: u64(a.data)}
expect:
  - {verdict: pass, forbidden: {flag: 1, data: 0}}
