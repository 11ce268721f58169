version: 1
description: One card pushes a buffer to another, on its own socket or across QPI.
profile: scif
params: {size: 16MiB, across_sockets: 0}
network: {platform: _two-sockets.xml, hosts: [source, near, far]}
nodes:
  card: {count: 3, cpu_speed: 25, buffers: {data: {size: size, page: 2MiB}}}
connections:
  dma: {between: [card(0), card(1 + across_sockets)]}
threads:
  driver:
    node: card(0)
    steps:
      - measure: dma
        do:
          - write: {qp: dma, local: data, remote: data}
          - poll: dma.send
expect:
  - {command: run, verdict: pass, measures: {dma: {bandwidth: {min: 54Gb/s}}}}
  - {command: run, set: {across_sockets: 1}, verdict: pass, measures: {dma: {bandwidth: {max: 8Gb/s}}}, bottleneck: qpi}
