version: 1
description: A timestamp in microseconds is kept in 32 bits, so it wraps after 71 minutes, and a later one can be smaller.
params: {wraps: 1}
nodes: {h: {}}
threads:
  timer:
    node: h
    steps:
      - clock: start
      - clock: now
      - if: wraps
        then: [{set: {start: start / 1us & 0xffffffff, now: now / 1us & 0xffffffff}}]
        else: [{set: {start: start / 1us, now: now / 1us}}]
      - assert: now >= start
expect:
  - {verdict: assertion}
  - {set: {wraps: 0}, verdict: pass}
