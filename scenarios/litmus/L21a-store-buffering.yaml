version: 1
description: Even on x86 a load can pass an earlier store to another word, unless a fence stands between them.
params: {fenced: 0}
nodes:
  host: {buffers: {x: 8, y: 8}}
threads:
  left:
    node: host
    steps:
      - store: {at: x, value: 1}
      - if: fenced
        then:
          - cpu_fence
      - set: {seen: u64(y)}
  right:
    node: host
    steps:
      - store: {at: y, value: 1}
      - if: fenced
        then:
          - cpu_fence
      - set: {seen: u64(x)}
observe: {left: left.seen, right: right.seen}
expect:
  - {verdict: pass, allowed: {left: 0, right: 0}}
  - {set: {fenced: 1}, verdict: pass, forbidden: {left: 0, right: 0}}
