version: 1
description: An atomic vouches for an earlier WRITE with write-order. Sources differ on relaxed memory; the model lets it pass.
params: {unordered: 0}
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {data: 8, flag: 8}}
connections:
  ab: {between: [a, b], out_of_order: unordered}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: data}
      - fetch_add: {qp: ab, local: old, remote: flag, add: 1}
      - poll: {cq: ab.send, count: 2}
  reader:
    node: b
    steps:
      - set: {saw_flag: u64(flag), saw_data: u64(data)}
observe: {flag: reader.saw_flag, data: reader.saw_data}
expect:
  - {profile: rc, verdict: pass, forbidden: {flag: 1, data: 0}}
  - {profile: rc-relaxed, verdict: pass, allowed: {flag: 1, data: 0}}
  - {profile: rc, set: {unordered: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}
