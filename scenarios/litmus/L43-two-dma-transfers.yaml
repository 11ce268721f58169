version: 1
description: The ordered flag concerns one transfer. Only a fence's signal follows earlier ones.
profile: scif
params: {fence_signal: 0}
nodes:
  host: {buffers: {one: {size: 8, value: 1}}}
  card: {buffers: {data: 8, flag: 8}}
connections:
  dma: {between: [host, card]}
threads:
  writer:
    node: host
    steps:
      - write: {qp: dma, local: one, remote: data, ordered: true}
      - write: {qp: dma, local: one, remote: flag, ordered: true, after_earlier: fence_signal}
      - poll: {cq: dma.send, count: 2}
  reader:
    node: card
    steps:
      - set: {saw_flag: u64(flag), saw_data: u64(data)}
observe: {flag: reader.saw_flag, data: reader.saw_data}
expect:
  - {verdict: pass, allowed: {flag: 1, data: 0}}  # L43a
  - {set: {fence_signal: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}  # L43b
