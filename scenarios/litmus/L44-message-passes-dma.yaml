version: 1
description: SCIF's messages take another path than its DMA, so one can pass a transfer that was not waited for.
profile: scif
params: {wait: 0}
nodes:
  host: {buffers: {one: {size: 8, value: 1}}}
  card: {buffers: {data: 8, ring: {size: 8, window: uncached}}}
connections:
  dma: {between: [host, card]}
threads:
  writer:
    node: host
    steps:
      - write: {qp: dma, local: one, remote: data}
      - if: wait
        then:
          - poll: dma.send
      - store: {at: card.ring, value: 1}
  reader:
    node: card
    steps:
      - await: u64(ring) == 1
      - set: {seen: u64(data)}
observe: {data: reader.seen}
expect:
  - {verdict: pass, allowed: {data: 0}}
  - {set: {wait: 1}, verdict: pass, forbidden: {data: 0}}
