# Modelled on https://github.com/ofiwg/libfabric/commit/51ce11738809deb7bdac4d3a5aeeda51809c7517
# and https://github.com/Derecho-Project/derecho/issues/57
version: 1
description: >
  Only a polled completion frees send slots. A queue that fills with unsignaled requests stays full,
  so one request in every queueful must be signaled.
params: {depth: 2, messages: 5, signal_every: 100}
nodes:
  a: {}
  b: {buffers: {counter: 8}}
connections:
  ab: {between: [a, b], send_depth: depth}
threads:
  sender:
    node: a
    steps:
      - while: sent < messages
        do:
          - write: {qp: ab, value: sent + 1, remote: counter, signaled: (sent + 1) % signal_every == 0, ok: posted}
          - set: {sent: sent + posted}
          - if: not posted
            then:
              - try_poll: ab.send
  receiver:
    node: b
    steps:
      - await: u64(counter) == messages
expect:
  - {verdict: deadlock}
  - {set: {signal_every: 2}, verdict: pass}
  - {profile: soft-roce, verdict: pass}  # It frees slots without a poll, and so hides the bug.
