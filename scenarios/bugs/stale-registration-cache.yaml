# Modelled on https://github.com/open-mpi/ompi/issues/3685
# and https://github.com/open-mpi/ompi/pull/4026
version: 1
description: >
  A cache finds keys by address. The allocator gives pages back by a call that the cache does not watch, so an old key
  sends the old pages, and every completion succeeds.
params: {watch_madvise: 0}
nodes:
  a: {buffers: {heap: {size: 8, registered: false}}}
  b: {buffers: {inbox: 16}}
connections:
  ab: {between: [a, b]}
procedures:
  put:
    args: [offset]
    shares: [cached_key]
    steps:
      - if: cached_key == 0
        then:
          - register: {at: heap, size: 8, as: cached_key}
      - write: {qp: ab, local: heap, lkey: cached_key, remote: inbox + offset}
      - poll: ab.send
  madvise:
    shares: [cached_key]
    steps:
      - if: watch_madvise
        then:
          - deregister: {key: cached_key}
          - set: {cached_key: 0}
      - remap: heap
threads:
  application:
    node: a
    steps:
      - store: {at: heap, value: 1}
      - call: put(0)
      - call: madvise()
      - store: {at: heap, value: 2}
      - call: put(8)
final:
  - u64(b.inbox) == 1
  - u64(b.inbox + 8) == 2
expect:
  - {verdict: assertion}
  - {set: {watch_madvise: 1}, verdict: pass}
