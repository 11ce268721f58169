# Modelled on https://github.com/spdk/spdk/issues/2180
version: 1
description: >
  A server posts a receive again only when its request has finished. While the back end stalls, slow requests hold
  every receive of the shared queue, and a host that reconnects is never heard.
params: {requests: 2, srq_depth: 2, repost_early: 0}
nodes:
  host: {}
  target: {srqs: {pool: {depth: srq_depth}}, cqs: {arrivals: {depth: requests + 1}}}
connections:
  old: {between: [host, target], target: {srq: pool, recv_cq: arrivals}}
  new: {between: [host, target], target: {srq: pool, recv_cq: arrivals}}
threads:
  initiator:
    node: host
    steps:
      - repeat: requests
        do:
          - send: {qp: old}
          - poll: old.send
      # No answer comes, so it connects anew.
      - recv: {qp: new}
      - send: {qp: new}
      - poll: new.recv
  server:
    node: target
    steps:
      - repeat: srq_depth
        do:
          - recv: {srq: pool}
      - while: wc.qp != new
        do:
          - poll: {cq: arrivals, as: wc}
          - if: repost_early
            then:
              - recv: {srq: pool}
      - send: {qp: new}
      - poll: new.send
expect:
  - {verdict: deadlock}
  - {set: {repost_early: 1}, verdict: pass}
  - {set: {srq_depth: 3}, verdict: pass}
