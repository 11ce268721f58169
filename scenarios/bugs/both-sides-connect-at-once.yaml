# Modelled on https://github.com/kvcache-ai/Mooncake/pull/1733
version: 1
description: >
  Two handshakes cross. Each side answers the other's with a new queue pair and discards the one that it offered
  itself, so both end up connected to one that is gone. The fix answers with the one already offered.
params: {reuse_endpoint: 0}
nodes:
  side: {count: 2, buffers: {inbox: 8}}
connections:
  rpc: {between: [side(0), side(1)]}
  offered: {count: 2, node: side(index), state: created}
  spare: {count: 2, node: side(index), state: absent}
procedures:
  exchange:
    args: [mine]
    steps:
      - recv: {qp: rpc}
      - send: {qp: rpc, imm: mine, signaled: false}
      - poll: {cq: rpc.recv, as: wc}
      - return: wc.imm
threads:
  engine:
    count: 2
    as: me
    node: side(me)
    steps:
      - set: {endpoint: offered(me)}
      - {call: exchange(endpoint), as: theirs}
      # Answer the peer's handshake.
      - if: not reuse_endpoint
        then:
          - create: spare(me)
          - set: {endpoint: spare(me)}
      - connect: {qp: endpoint, to: theirs}
      - {call: exchange(endpoint), as: answer}
      # Finish our own, and clean up what the table no longer holds.
      - if: endpoint != offered(me)
        then:
          - connect: {qp: offered(me), to: answer}
          - destroy: offered(me)
      - barrier: connected
      - write: {qp: endpoint, value: 1, remote: side(1 - me).inbox}
      - poll: endpoint.send
expect:
  - {verdict: completion-error}
  - {set: {reuse_endpoint: 1}, verdict: pass}
