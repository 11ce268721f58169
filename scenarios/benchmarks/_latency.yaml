version: 1
include: _pair.yaml
params:
  warmup: 0
  rx_depth: 16
nodes:
  client: &end
    buffers:
      outbox: {size: size, relaxed: relaxed_ordering}
      inbox: {size: size, relaxed: relaxed_ordering}
  server: *end
connections:
  link:
    between: [client, server]
    service: uc if unreliable else rc
    send_depth: 1
    recv_depth: rx_depth
    max_inline: inline
    max_reads: max_reads
