# Modelled on https://github.com/pytorch/tensorpipe/pull/416
# and https://github.com/ofiwg/libfabric/issues/5653
version: 1
description: >
  A client waits for a message, and probes its peer meanwhile. When the peer dies both requests fail, and a failed
  completion does not say what kind of request it was. Only its id does.
params: {dispatch_by_id: 0, probe_id: 1, receive_id: 2}
faults: {kinds: [dead-peer], nodes: [b]}
allow: [completion-error]
nodes:
  a: {cqs: {main: {depth: 4}}}
  b: {buffers: {mailbox: 8}}
connections:
  ab: {between: [a, b], a: {send_cq: main, recv_cq: main}}
threads:
  client:
    node: a
    steps:
      - recv: {qp: ab, id: receive_id}
      - set: {receives: 1}
      - while: receives > 0 or probes > 0
        do:
          - if: probes == 0 and not failed
            then:
              - write: {qp: ab, remote: mailbox, id: probe_id}
              - set: {probes: 1}
          - poll: {cq: main, as: wc}
          - set: {failed: failed or not wc.ok}
          - if: wc.id == receive_id if dispatch_by_id else wc.is_recv
            then:
              - set: {receives: receives - 1}
            else:
              - set: {probes: probes - 1}
          - assert: receives >= 0 and probes >= 0
  server:
    node: b
    steps:
      - send: {qp: ab}
      - poll: ab.send
expect:
  - {verdict: undefined-field}
  - {set: {dispatch_by_id: 1}, verdict: pass}
