# Modelled on https://github.com/ceph/ceph/pull/18053
# and https://github.com/kvcache-ai/Mooncake/pull/2427
version: 1
description: >
  Buffers return to their pool with their completions, and a destroyed queue pair gives none. After giving up on
  a silent peer, a daemon has no buffer left for its heartbeat to another. The fix drains the queue pair first.
params: {pool_size: 2, drain_first: 0}
faults: {kinds: [dead-peer], nodes: [b]}
allow: [completion-error]
nodes:
  a: {buffers: {pool: {count: pool_size, size: 8}}, cqs: {sends: {depth: pool_size}}}
  b: {buffers: {inbox: 8}}
  c: {buffers: {inbox: 8}}
connections:
  ab: {between: [a, b], a: {send_cq: sends}}
  ac: {between: [a, c], a: {send_cq: sends}}
procedures:
  reclaim:
    args: [wanted]
    shares: [free, spare]
    steps:
      - while: free < wanted
        do:
          - poll: {cq: sends, as: wc}
          - set: {free: free + 1, spare: wc.id}
threads:
  daemon:
    node: a
    steps:
      - repeat: pool_size
        as: i
        do:
          - write: {qp: ab, local: pool(i), size: 8, remote: inbox, id: i}
      - compute: 1ms  # Its patience with b runs out.
      - if: drain_first
        then:
          - drain: ab
          - call: reclaim(pool_size)
      - destroy: ab
      - call: reclaim(1)
      - write: {qp: ac, local: pool(spare), size: 8, remote: inbox, id: spare}
      - set: {free: free - 1}
      - call: reclaim(pool_size)
expect:
  - {verdict: deadlock}
  - {set: {drain_first: 1}, verdict: pass}
