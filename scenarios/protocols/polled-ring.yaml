version: 1
description: >
  A ring of one-sided messages. The producer writes a slot and then the tail; the consumer polls the tail,
  and writes the head back to free the slot. Raise the parameters to load the checker.
params: {slots: 2, messages: 4, size: 64}
nodes:
  a: {buffers: {out: slots * size, head: 8}}
  b: {buffers: {ring: slots * size, tail: 8}}
connections:
  ab: {between: [a, b], send_depth: 2 * slots}
threads:
  producer:
    node: a
    steps:
      - repeat: messages
        as: i
        do:
          - if: i >= slots
            then:
              - poll: ab.send  # Frees this slot of `out`, and two of the send queue.
          - await: i - u64(head) < slots
          - set: {at: i % slots * size}
          - fill: {at: out + at, size: size, byte: i + 1}
          - write: {qp: ab, local: out + at, remote: ring + at, size: size, signaled: false}
          - write: {qp: ab, value: i + 1, remote: tail}
  consumer:
    node: b
    steps:
      - repeat: messages
        as: i
        do:
          - await: u64(tail) > i
          - assert: filled(ring + i % slots * size, size, i + 1)
          - if: i >= slots
            then:
              - poll: ab.send
          - write: {qp: ab, value: i + 1, remote: head}
expect:
  - {profile: rc, verdict: pass}
  - {profile: rc-relaxed, set: {messages: 2}, verdict: assertion}
