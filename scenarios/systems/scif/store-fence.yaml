version: 1
description: >
  The host hands the card a request through write-combined memory. Without a fence before the flag, the flag
  can arrive first; without one after it, the flag need not arrive at all.
include: _scif.yaml
params: {size: 128, fence_before: 0, fence_after: 1}
threads:
  client:
    node: host
    steps:
      - copy: {to: card.inbox, from: outbox, size: size}
      - if: fence_before
        then:
          - cpu_fence
      - store: {at: card.flag, value: 1}
      - if: fence_after
        then:
          - cpu_fence
      - await: u64(flag) == 1
  server:
    node: card
    steps:
      - await: u64(flag) == 1
      - assert: filled(inbox, size, 7)
      - store: {at: host.flag, value: 1}
expect:
  - {verdict: assertion}
  - {set: {fence_before: 1, fence_after: 0}, verdict: deadlock}
  - {set: {fence_before: 1}, verdict: pass}
