# Modelled on https://github.com/spdk/spdk/pull/3859
# and https://github.com/spdk/spdk/commit/eb09178a59
version: 1
description: >
  A refused connection is destroyed while its flushed receive is still in a CQ that lives on. The next attempt
  reuses the request's memory, and takes the old completion for its own.
profile: rc-stale-entries
params: {drain_first: 0}
nodes:
  host:
    buffers: {request: 8}  # Holds the queue pair that the request belongs to.
    cqs: {main: {depth: 4}}
  target: {}
connections:
  attempt: {count: 2, between: [host, target], host: {state: absent, recv_cq: main}, target: {state: created}}
procedures:
  dial:
    args: [q]
    steps:
      - create: q
      - store: {at: request, value: q}
      - recv: {qp: q}
threads:
  initiator:
    node: host
    steps:
      - call: dial(attempt(0))
      - wait_signal: refused
      - drain: attempt(0)
      - if: drain_first
        then:
          - poll: main
      - destroy: attempt(0)
      - call: dial(attempt(1))
      - connect: attempt(1)
      - signal: dialled_again
      - poll: {cq: main, as: wc}
      - assert: wc.qp == u64(request)
  listener:
    node: target
    steps:
      - signal: refused
      - wait_signal: dialled_again
      - connect: attempt(1)
      - send: {qp: attempt(1)}
      - poll: attempt(1).send
expect:
  - {verdict: assertion}
  - {set: {drain_first: 1}, verdict: pass}
  - {profile: connectx-6, verdict: pass}  # mlx5 sweeps a destroyed queue pair's entries out of the CQ.
