version: 1
description: A completed WRITE is visible at its target only with completion-visibility.
nodes:
  a: {}
  b: {buffers: {data: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: data}
      - poll: ab.send
      - signal: completed
  reader:
    node: b
    steps:
      - wait_signal: completed
      - set: {seen: u64(data)}
observe: {data: reader.seen}
expect:
  - {profile: rc, verdict: pass, allowed: {data: 0}}
  - {profile: rc, assume: [completion-visibility], verdict: pass, forbidden: {data: 0}}
  - {profile: srd, verdict: pass, forbidden: {data: 0}}
