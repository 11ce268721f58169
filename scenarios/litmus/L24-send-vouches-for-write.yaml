version: 1
description: A receive completion vouches for earlier WRITEs of its queue pair, if those can be neither passed nor lost.
params: {unreliable: 0}
nodes:
  a: {}
  b: {buffers: {data: 8}}
connections:
  ab: {between: [a, b], service: uc if unreliable else rc}
threads:
  sender:
    node: a
    steps:
      - barrier: ready
      - write: {qp: ab, value: 1, remote: data}
      - send: {qp: ab}
      - poll: {cq: ab.send, count: 2}
  receiver:
    node: b
    steps:
      - recv: {qp: ab}
      - barrier: ready
      - if: unreliable
        then:
          - try_poll: {cq: ab.recv, as: wc}  # The SEND may never come.
        else:
          - poll: {cq: ab.recv, as: wc}
      - set: {saw_data: u64(data)}
observe: {received: receiver.wc.found, data: receiver.saw_data}
expect:
  - {profile: rc, verdict: pass, forbidden: {received: 1, data: 0}}
  - {profile: rc-relaxed, verdict: pass, forbidden: {received: 1, data: 0}}
  - {profile: intel-e810-iwarp, verdict: pass, forbidden: {received: 1, data: 0}}
  - {profile: srd, verdict: pass, allowed: {received: 1, data: 0}}
  - {profile: rc, set: {unreliable: 1}, verdict: pass, allowed: {received: 1, data: 0}}
