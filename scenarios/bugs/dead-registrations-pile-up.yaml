# Modelled on https://github.com/ofiwg/libfabric/pull/6663
version: 1
description: >
  A cache notes which of its regions have been unmapped, but releases them only now and then. Until it does,
  their pages stay pinned, and the next registration finds no room.
params: {transfers: 3, release_every: 4}
nodes:
  a:
    pinned_limit: 8KiB
    buffers:
      chunk: {count: transfers, size: 4KiB, registered: false}
      dead_keys: {size: 8 * transfers, registered: false}
  b: {buffers: {inbox: 8}}
connections:
  ab: {between: [a, b]}
threads:
  application:
    node: a
    steps:
      - repeat: transfers
        as: i
        do:
          - while: dead > 0 and (i + 1) % release_every == 0
            do:
              - set: {dead: dead - 1}
              - deregister: {key: u64(dead_keys + 8 * dead)}
          - register: {at: chunk(i), size: 4KiB, as: key}
          - write: {qp: ab, local: chunk(i), size: 8, lkey: key, remote: inbox}
          - poll: ab.send
          - remap: chunk(i)
          - store: {at: dead_keys + 8 * dead, value: key}
          - set: {dead: dead + 1}
expect:
  - {verdict: resource-exhausted}
  - {set: {release_every: 1}, verdict: pass}
