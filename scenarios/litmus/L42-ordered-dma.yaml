version: 1
description: An ordered DMA stores its last line last, and promises nothing about the others.
profile: scif
params: {in_order: 1, watched_line: 2}
nodes:
  host: {buffers: {message: {size: 192, fill: 1}}}
  card: {buffers: {message: 192}}
connections:
  dma: {between: [host, card]}
threads:
  writer:
    node: host
    steps:
      - write: {qp: dma, local: message, remote: message, ordered: in_order}
      - poll: dma.send
  reader:
    node: card
    steps:
      - set: {watched: u8(message + 64 * watched_line), first: u8(message)}
observe: {watched: reader.watched, first: reader.first}
expect:
  - {verdict: pass, forbidden: {watched: 1, first: 0}}
  - {set: {in_order: 0}, verdict: pass, allowed: {watched: 1, first: 0}}
  - {set: {watched_line: 1}, verdict: pass, allowed: {watched: 1, first: 0}}
