# Modelled on https://github.com/openucx/ucx/pull/9771
version: 1
description: >
  A registration cache matches on the address alone. Asked for a key that allows atomics, it returns an
  earlier one that does not.
params: {compare_rights: 0}
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {counter: {size: 8, registered: false}}}
connections:
  ab: {between: [a, b]}
procedures:
  key_for:
    args: [atomics]
    shares: [cached_key, cached_atomics]
    steps:
      - if: cached_key != 0 and (cached_atomics >= atomics or not compare_rights)
        then:
          - return: cached_key
      - if: atomics
        then:
          - register: {at: counter, size: 8, rights: [local-write, remote-write, remote-atomic], as: cached_key}
        else:
          - register: {at: counter, size: 8, rights: [local-write, remote-write], as: cached_key}
      - set: {cached_atomics: atomics}
      - return: cached_key
threads:
  owner:
    node: b
    steps:
      - call: key_for(false)
      - {call: key_for(true), as: key}
      - send: {qp: ab, imm: key}
      - poll: ab.send
  client:
    node: a
    steps:
      - recv: {qp: ab}
      - poll: {cq: ab.recv, as: offer}
      - fetch_add: {qp: ab, local: old, remote: counter, rkey: offer.imm, add: 1}
      - poll: ab.send
final:
  - u64(b.counter) == 1
expect:
  - {verdict: completion-error}
  - {set: {compare_rights: 1}, verdict: pass}
