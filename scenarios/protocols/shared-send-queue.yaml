version: 1
description: >
  Threads share one queue pair, and a count of its free slots. Unless a lock makes testing the count and taking
  a slot one step, two of them can take the last slot.
params: {workers: 2, depth: 1, locked: 1}
nodes:
  a: {buffers: {guard: 8, free_slots: {size: 8, value: depth}}}
  b: {buffers: {words: 8 * workers}}
connections:
  ab: {between: [a, b], send_depth: depth}
threads:
  worker:
    count: workers
    as: me
    node: a
    steps:
      - if: locked
        then:
          - lock: guard
      - if: u64(free_slots) == 0
        then:
          - poll: ab.send
        else:
          - store: {at: free_slots, value: u64(free_slots) - 1}
      - write: {qp: ab, value: 1, remote: words + 8 * me}
      - if: locked
        then:
          - unlock: guard
final:
  - {count: workers, as: i, assert: u64(b.words + 8 * i) == 1}
expect:
  - {verdict: pass}
  - {set: {locked: 0}, verdict: send-queue-full}
