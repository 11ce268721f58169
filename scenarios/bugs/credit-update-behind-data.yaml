# Modelled on https://github.com/ofiwg/libfabric/pull/6537
version: 1
description: >
  A credit update needs no credit, but it joins the same queue of deferred sends as data that does.
  When both sides have data waiting, neither update leaves. The fix puts updates at the front.
params: {window: 1, messages: 2, updates_first: 0, data: 1, update: 2}
nodes:
  side: {count: 2}
connections:
  link: {between: [side(0), side(1)], rnr_retry: 0}
procedures:
  transmit:
    args: [kind]
    steps:
      - send: {qp: link, imm: kind}
      - poll: link.send
threads:
  endpoint:
    count: 2
    node: side(index)
    steps:
      - repeat: 2 * window  # Half of them are the reserve for updates.
        do:
          - recv: {qp: link}
      - barrier: connected
      - set: {credits: window, queued_data: messages}
      - while: queued_data > 0 or queued_updates > 0 or received < messages
        do:
          - set: {update_at_head: queued_updates > 0 and (updates_first or queued_data == 0)}
          - if: update_at_head
            then:
              - call: transmit(update)
              - set: {queued_updates: queued_updates - 1}
            else:
              - if: queued_data > 0 and credits > 0
                then:
                  - call: transmit(data)
                  - set: {queued_data: queued_data - 1, credits: credits - 1}
                else:
                  - poll: {cq: link.recv, as: wc}
                  - recv: {qp: link}
                  - if: wc.imm == data
                    then:
                      - set: {received: received + 1, queued_updates: queued_updates + 1}
                    else:
                      - set: {credits: credits + 1}
expect:
  - {verdict: deadlock}
  - {set: {updates_first: 1}, verdict: pass}
