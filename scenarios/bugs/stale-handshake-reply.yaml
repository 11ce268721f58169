# Modelled on https://github.com/kvcache-ai/Mooncake/pull/3584
version: 1
description: >
  A handshake times out, and the client tries again with a new queue pair. The late reply to the first attempt
  then connects the new one to a peer that still points at the old. The fix ignores replies of older generations.
params: {check_generation: 0, attempts: 2, goodbye: attempts}
nodes:
  client: {}
  store: {buffers: {inbox: 8}}
connections:
  rpc: {between: [client, store]}
  endpoint: {count: attempts, between: [client, store], state: created}
procedures:
  dial:
    args: [attempt]
    steps:
      - recv: {qp: rpc}
      - send: {qp: rpc, imm: attempt, signaled: false}
threads:
  caller:
    node: client
    steps:
      - call: dial(generation)
      - while: not ready
        do:
          - try_poll: {cq: rpc.recv, as: reply}
          - set: {ready: reply.found and (reply.imm == generation or not check_generation)}
          - if: not reply.found and generation + 1 < attempts  # Timed out.
            then:
              - drain: endpoint(generation)
              - set: {generation: generation + 1}
              - call: dial(generation)
      - connect: {qp: endpoint(generation), to: peer(endpoint(reply.imm))}
      - write: {qp: endpoint(generation), value: 1, remote: inbox}
      - poll: endpoint(generation).send
      - send: {qp: rpc, imm: goodbye}
      - poll: rpc.send
  acceptor:
    node: store
    steps:
      - while: true
        do:
          - recv: {qp: rpc}
          - poll: {cq: rpc.recv, as: hello}
          - if: hello.imm == goodbye
            then:
              - break
          - connect: endpoint(hello.imm)
          - send: {qp: rpc, imm: hello.imm, signaled: false}
expect:
  - {verdict: completion-error}
  - {set: {check_generation: 1}, verdict: pass}
