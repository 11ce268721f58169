# Modelled on https://github.com/spdk/spdk/issues/903
version: 1
description: >
  The last-WQE event says that a queue pair will take no more receives, not that its completions have been polled.
  A server that destroys it on that event can then poll an entry of a queue pair that it no longer knows.
profile: rc-stale-entries
params: {drain_first: 0, tolerate: 0}
allow: [completion-error]
nodes:
  host: {}
  target: {srqs: {pool: {depth: 1}}, cqs: {arrivals: {depth: 2}}}
connections:
  io: {between: [host, target], target: {srq: pool, recv_cq: arrivals}}
procedures:
  serve:
    shares: [known_qp]
    steps:
      - try_poll: {cq: arrivals, as: wc}
      - if: wc.found
        then:
          - assert: wc.qp == known_qp or tolerate
          - recv: {srq: pool}
threads:
  initiator:
    node: host
    steps:
      - wait_signal: listening
      - send: {qp: io}
      - signal: disconnect
  server:
    node: target
    steps:
      - recv: {srq: pool}
      - set: {known_qp: io}
      - signal: listening
      - wait_signal: disconnect
      - drain: io
      - while: not event.found or event.kind != last_wqe_reached
        do:
          - call: serve()
          - try_async: {as: event}
      - if: drain_first
        then:
          - call: serve()
      - destroy: io
      - set: {known_qp: 0}
      - call: serve()
expect:
  - {verdict: assertion}
  - {set: {tolerate: 1}, verdict: pass}
  - {set: {drain_first: 1}, verdict: pass}
