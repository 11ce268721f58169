version: 1
description: >
  ib_write_bw's default traffic, a window of 128 with every 100th WRITE signaled, in as few steps as it takes.
params: {size: 64, iterations: 1000}
nodes:
  a: {buffers: {outbox: {size: size, relaxed: true}}}
  b: {buffers: {inbox: {size: size, relaxed: true}}}
connections:
  ab: {between: [a, b], send_depth: 128, max_inline: 0}
threads:
  streamer:
    node: a
    steps:
      - measure: write
        do:
          - repeat: iterations / 100
            as: hundred
            do:
              - repeat: 28
                do:
                  - write: {qp: ab, local: outbox, remote: inbox, signaled: false}
              - poll: {cq: ab.send, count: hundred > 0}
              - repeat: 71
                do:
                  - write: {qp: ab, local: outbox, remote: inbox, signaled: false}
              - write: {qp: ab, local: outbox, remote: inbox}
          - poll: ab.send
