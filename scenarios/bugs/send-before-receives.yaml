# Modelled on https://github.com/meta-pytorch/torchcomms/pull/3345
# and https://github.com/spdk/spdk/issues/2429
version: 1
description: >
  A server announces its connection and only then posts receives, so the first message can find none.
  Endless retries turn the failure into a delay; posting first removes it.
params: {retries: 0, post_first: 0}
nodes:
  a: {}
  b: {buffers: {inbox: 8}}
connections:
  ab: {between: [a, b], rnr_retry: retries, b: {state: created}}
threads:
  client:
    node: a
    steps:
      - wait_signal: accepted
      - send: {qp: ab, value: 1}
      - poll: ab.send
  server:
    node: b
    steps:
      - if: post_first
        then:
          - recv: {qp: ab, local: inbox}
      - connect: ab
      - signal: accepted
      - if: not post_first
        then:
          - recv: {qp: ab, local: inbox}
      - poll: ab.recv
expect:
  - {verdict: completion-error}
  - {set: {retries: 7}, verdict: pass}
  - {profile: intel-e810-iwarp, set: {retries: 7}, verdict: completion-error}  # iWARP has no such retries.
  - {set: {post_first: 1}, verdict: pass}
