# Modelled on https://github.com/open-mpi/ompi/pull/5329
# and https://github.com/kvcache-ai/Mooncake/pull/2895
version: 1
description: >
  A closing barrier orders the threads, not the requests that they have posted. One that is still on its way
  finds its region gone.
params: {finish_first: 0}
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {counter: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - fetch_add: {qp: ab, local: old, remote: counter, add: 1}
      - if: finish_first
        then:
          - poll: ab.send
      - barrier: closing
  owner:
    node: b
    steps:
      - barrier: closing
      - deregister: counter
final:
  - u64(b.counter) == 1
expect:
  - {verdict: completion-error}
  - {set: {finish_first: 1}, verdict: pass}
