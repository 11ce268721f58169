version: 1
description: Only a transport that waits for an acknowledgement notices that nobody received a SEND.
params: {unreliable: 0, datagrams: 0}
allow: [completion-error]
faults: {budget: 0}
nodes:
  a: {}
  b: {}
connections:
  ab: {between: [a, b], service: ud if datagrams else uc if unreliable else rc, rnr_retry: 0}
threads:
  sender:
    node: a
    steps:
      - send: {qp: ab, value: 1}
      - poll: {cq: ab.send, as: wc}
observe: {status: sender.wc.status}
expect:
  - {profile: rc, verdict: pass, forbidden: {status: success}}
  - {profile: srd, verdict: pass, forbidden: {status: success}}
  - {profile: intel-e810-iwarp, verdict: pass, allowed: {status: success}}
  - {set: {unreliable: 1}, verdict: pass, allowed: {status: success}}
  - {set: {datagrams: 1}, verdict: pass, allowed: {status: success}}
