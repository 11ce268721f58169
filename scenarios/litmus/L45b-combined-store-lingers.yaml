version: 1
description: Nothing but a fence makes a write-combined store leave, so its thread can wait for ever for the answer.
profile: scif
params: {fenced: 0}
nodes:
  host: {buffers: {answer: {size: 8, window: uncached}}}
  card: {buffers: {request: {size: 8, window: write-combining}}}
threads:
  client:
    node: host
    steps:
      - store: {at: card.request, value: 1}
      - if: fenced
        then:
          - cpu_fence
      - await: u64(answer) == 1
  server:
    node: card
    steps:
      - await: u64(request) == 1
      - store: {at: host.answer, value: 1}
expect:
  - {verdict: deadlock}
  - {set: {fenced: 1}, verdict: pass}
