version: 1
description: SENDs take receives in posting order on a reliable connection, and in any order elsewhere.
params: {unordered: 0, datagrams: 0, header: 40 * datagrams}
faults: {budget: 0}
nodes:
  a: {}
  b: {buffers: {first: header + 8, second: header + 8}}
connections:
  ab: {between: [a, b], service: ud if datagrams else rc, out_of_order: unordered}
threads:
  sender:
    node: a
    steps:
      - barrier: ready
      - send: {qp: ab, value: 1}
      - send: {qp: ab, value: 2}
      - poll: {cq: ab.send, count: 2}
  receiver:
    node: b
    steps:
      - recv: {qp: ab, local: first}
      - recv: {qp: ab, local: second}
      - barrier: ready
      - poll: {cq: ab.recv, count: 2}
observe: {first: u64(b.first + header), second: u64(b.second + header)}
expect:
  - {profile: rc, verdict: pass, forbidden: {first: 2, second: 1}}
  - {profile: rc-relaxed, verdict: pass, forbidden: {first: 2, second: 1}}
  - {profile: srd, verdict: pass, allowed: {first: 2, second: 1}}
  - {set: {unordered: 1}, verdict: pass, allowed: {first: 2, second: 1}}
  - {set: {datagrams: 1}, verdict: pass, allowed: {first: 2, second: 1}}
