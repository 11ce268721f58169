version: 1
description: >
  A receiver caches its registration by address. After free and malloc the address is the same but the pages are not,
  so the next transfer lands where nobody looks. The fix drops the entry in free.
profile: scif
params: {hook_free: 0}
nodes:
  host: {buffers: {outbox: 64}}
  card: {buffers: {block: {size: 64, registered: false}}}
connections:
  dma: {between: [host, card]}
threads:
  sender:
    node: host
    steps:
      - repeat: 2
        as: i
        do:
          - fill: {at: outbox, size: 64, byte: i + 1}
          - wait_signal: registered
          - write: {qp: dma, local: outbox, remote: block}
          - poll: dma.send
          - signal: arrived
  receiver:
    node: card
    steps:
      - repeat: 2
        as: i
        do:
          - if: not cached
            then:
              - register: block
              - set: {cached: true}
          - signal: registered
          - wait_signal: arrived
          - assert: filled(block, 64, i + 1)
          - if: hook_free
            then:
              - deregister: block
              - set: {cached: false}
          - remap: block
expect:
  - {verdict: assertion}
  - {set: {hook_free: 1}, verdict: pass}
