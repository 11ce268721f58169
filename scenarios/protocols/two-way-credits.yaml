version: 1
description: >
  Both sides send under credits, which come back with data or in an update of their own. Such an update
  needs a spare receive, and must not itself wait for a credit.
params: {window: 2, messages: 3, spare: 1, updates_wait: 0}
nodes:
  side: {count: 2}
connections:
  link: {between: [side(0), side(1)], rnr_retry: 0, recv_depth: window + spare}
procedures:
  transmit:
    args: [has_data]
    shares: [owed]
    steps:
      - send: {qp: link, imm: owed * 2 + has_data}
      - poll: link.send
      - set: {owed: 0}
  receive:
    shares: [credits, received, owed]
    steps:
      - poll: {cq: link.recv, as: wc}
      - recv: {qp: link}
      - set: {has_data: wc.imm % 2, credits: credits + wc.imm / 2}
      - set: {received: received + has_data, owed: owed + has_data}
threads:
  endpoint:
    count: 2
    node: side(index)
    steps:
      - repeat: window + spare
        do:
          - recv: {qp: link}
      - barrier: connected
      - set: {credits: window}
      - while: sent < messages or received < messages
        do:
          - if: sent < messages and credits > 0
            then:
              - call: transmit(true)
              - set: {sent: sent + 1, credits: credits - 1}
            else:
              - call: receive()
              - if: owed == window and received < messages and (credits > 0 or not updates_wait)
                then:
                  - call: transmit(false)
expect:
  - {verdict: pass}
  - {set: {spare: 0}, verdict: completion-error}
  - {set: {updates_wait: 1}, verdict: deadlock}
