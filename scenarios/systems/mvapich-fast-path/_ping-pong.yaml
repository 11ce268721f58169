# The including file defines the procedures `push(number)` and `pull(number)`.
version: 1
include: _paths.yaml
params: {rounds: 10}
nodes:
  host:
    count: 2
    buffers: {outbox: size, inbox: size, ring: ring_size, payload: size}
connections:
  link: {between: [host(0), host(1)], max_inline: size}
threads:
  side:
    count: 2
    node: host(index)
    steps:
      - recv: {qp: link, local: inbox}
      - barrier: ready
      - repeat: rounds
        as: i
        do:
          - if: index == 0
            then:
              - measure: message
                per: 2
                do:
                  - call: push(i)
                  - call: pull(i)
            else:
              - call: pull(i)
              - call: push(i)
