version: 1
description: >
  A request over UD is sent again when no answer has come. Datagrams get lost and answers can be late, so the
  server must recognise a request that it has already carried out.
params: {attempts: 2, skip_duplicates: 1, header: 40}
faults: {budget: 1, kinds: [lost-datagram]}
nodes:
  a: {buffers: {inbox: header}}
  b: {buffers: {inbox: header}}
connections:
  ab: {between: [a, b], service: ud}
threads:
  client:
    node: a
    steps:
      - recv: {qp: ab, local: inbox}
      - barrier: ready
      - while: not answer.found and sent < attempts
        do:
          - send: {qp: ab, imm: 1}
          - poll: ab.send
          - set: {sent: sent + 1}
          - compute: 1ms
          - try_poll: {cq: ab.recv, as: answer}
  server:
    node: b
    steps:
      - repeat: attempts
        do:
          - recv: {qp: ab, local: inbox}
      - barrier: ready
      - repeat: attempts
        do:
          - compute: 500us
          - try_poll: {cq: ab.recv, as: request}
          - if: request.found
            then:
              - if: request.imm > last_id or not skip_duplicates
                then:
                  - set: {executed: executed + 1, last_id: request.imm}
              - send: {qp: ab, to: request.source}
              - poll: ab.send
final:
  - server.executed <= 1
  - server.executed == 1 or not client.answer.found
expect:
  - {verdict: pass}
  - {set: {skip_duplicates: 0}, verdict: assertion}
