# Modelled on https://github.com/NVIDIA/nccl/pull/2393
# and https://github.com/NVIDIA/nccl/issues/1983
version: 1
description: >
  An Arm CPU can load a slot's count before the sequence number that guards it, and get the count of the last
  round. It then waits for an entry that is never written. An acquire fence after the check prevents that.
params:
  weak_cpu: 1
  fenced: 0
  entry: 16  # A sequence number, then the count of entries in the round.
  count_at: 8
nodes:
  a: {cpu: arm if weak_cpu else x86, buffers: {slot: 2 * entry}}
  b: {buffers: {staging: entry}}
connections:
  ab: {between: [a, b]}
threads:
  poller:
    node: a
    steps:
      - repeat: 2
        as: last_round
        do:
          - await: u64(slot) == last_round + 1
          - if: fenced
            then:
              - cpu_fence: acquire
          - repeat: u64(slot + count_at)
            as: i
            do:
              - await: u64(slot + i * entry) == last_round + 1
          - signal: consumed
  poster:
    node: b
    steps:
      - call: post_round(1, 2)
      - wait_signal: consumed
      - call: post_round(2, 1)
procedures:
  post_round:
    args: [sequence, entries]
    steps:
      - store: {at: staging, value: sequence}
      - store: {at: staging + count_at, value: entries}
      - repeat: entries
        as: i
        do:
          - write: {qp: ab, local: staging, remote: slot + i * entry, inline: true}
          - poll: ab.send
expect:
  - {verdict: deadlock}
  - {set: {fenced: 1}, verdict: pass}
  - {set: {weak_cpu: 0}, verdict: pass}
