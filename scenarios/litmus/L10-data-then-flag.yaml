version: 1
description: A flag in a second WRITE vouches for the first only with write-order.
nodes:
  a: {}
  b: {buffers: {data: 8, flag: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: data}
      - write: {qp: ab, value: 1, remote: flag}
      - poll: {cq: ab.send, count: 2}
  reader:
    node: b
    steps:
      - set: {saw_flag: u64(flag), saw_data: u64(data)}
observe: {flag: reader.saw_flag, data: reader.saw_data}
expect:
  - {profile: rc, verdict: pass, forbidden: {flag: 1, data: 0}}
  - {profile: rc-relaxed, verdict: pass, allowed: {flag: 1, data: 0}}
  - {profile: srd, verdict: pass, allowed: {flag: 1, data: 0}}
  - {profile: intel-e810-iwarp, verdict: pass, allowed: {flag: 1, data: 0}}
