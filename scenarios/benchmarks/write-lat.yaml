version: 1
description: >
  ib_write_lat: the two ends take turns to WRITE, and each spins on the last byte of its buffer.
  Latency is half a round trip.
include: _latency.yaml
params:
  relaxed_ordering: 0  # As in ib_write_lat, since the last byte must land last.
  inline: 32 if device_inline_writes else 0
procedures:
  ping:
    args: [turn]
    steps:
      - store: {at: outbox + size - 1, value: turn, size: 1}
      - write: {qp: link, local: outbox, remote: inbox, inline: size <= inline}
      - poll: link.send
threads:
  pinger:
    node: client
    steps:
      - repeat: warmup + iterations
        as: i
        do:
          - measure: write
            warmup: warmup
            per: 2
            messages: 2
            bytes: 2 * size
            do:
              - call: ping(i % 255 + 1)
              - await: u8(inbox + size - 1) == i % 255 + 1
  ponger:
    node: server
    steps:
      - repeat: warmup + iterations
        as: i
        do:
          - await: u8(inbox + size - 1) == i % 255 + 1
          - call: ping(i % 255 + 1)
expect:
  - {verdict: pass, set: {iterations: 2}}
  - {verdict: pass, profile: efa, set: {iterations: 2}}
  - {command: run, verdict: pass, measures: {write: {latency: {min: 0.9us, max: 1.1us}}}, bottleneck: latency}
  - {command: run, verdict: pass, set: {size: 64}, measures: {write: {latency: {min: 1.5us, max: 1.7us}}}}
