version: 1
description: Many clients stream WRITEs into one server, and share its link.
params: {clients: 8, size: 64KiB, iterations: 1000, depth: 16}
nodes:
  server: {buffers: {inbox: size * clients}}
  client: {count: clients, buffers: {outbox: {size: size, fill: index % 255 + 1}}}
connections:
  link: {count: clients, between: [client(index), server], send_depth: depth}
threads:
  writer:
    count: clients
    as: me
    node: client(me)
    steps:
      - barrier: ready
      - measure: incast
        do:
          - repeat: iterations
            as: i
            do:
              - if: i >= depth
                then:
                  - poll: link(me).send
              - write: {qp: link(me), local: outbox, remote: inbox + me * size}
          - poll: {cq: link(me).send, count: "min(depth, iterations)"}
final:
  - {count: clients, as: i, assert: "filled(server.inbox + i * size, size, i % 255 + 1)"}
expect:
  - {verdict: pass, set: {clients: 2, size: 8, iterations: 2, depth: 1}}
  - {command: run, verdict: pass, measures: {incast: {bandwidth: {min: 95Gb/s, max: 100Gb/s}}}, bottleneck: incast}
