version: 1
description: Two READs may sample memory in either order, unless the second is fenced or the device has read-order.
params: {fenced: 0}
nodes:
  a: {buffers: {flag: 8, data: 8}}
  b: {buffers: {flag: 8, data: 8}}
connections:
  ab: {between: [a, b]}
threads:
  reader:
    node: a
    steps:
      - read: {qp: ab, local: flag, remote: flag}
      - read: {qp: ab, local: data, remote: data, fence: fenced}
      - poll: {cq: ab.send, count: 2}
  owner:
    node: b
    steps:
      - store: {at: data, value: 1}
      - store: {at: flag, value: 1}
observe: {flag: u64(a.flag), data: u64(a.data)}
expect:
  - {verdict: pass, allowed: {flag: 1, data: 0}}  # L12a
  - {assume: [read-order], verdict: pass, forbidden: {flag: 1, data: 0}}
  - {set: {fenced: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}  # L12b
