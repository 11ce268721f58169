# take(q, k, side) returns once the WRITE with the immediate k has arrived on q. A thread takes each queue pair's
# WRITEs in order. `side` tells its queue pairs apart, from 0 to sides - 1.
version: 1
include: _device.yaml
params:
  sides: 1
  reposts: true  # Whether it posts each receive again.
  reach: 1 if device_delivery_order else 64 / sides  # How far ahead of its turn a WRITE may come.
procedures:
  take_any:
    args: [q, k]
    shares: [number]
    steps:
      - poll: {cq: q.recv, as: wc}
      - assert: k <= wc.imm < k + reach
      - set: {number: wc.imm}
      - if: reposts
        then:
          - recv: {qp: q}
  take:
    args: [q, k, side]
    shares: [number, early]
    steps:
      - if: device_delivery_order
        then:
          - call: take_any(q, k)
          - return
      # `early` has a bit for each WRITE that has come before its turn.
      - set: {mine: 1 << (side * reach + k % reach)}
      - while: (early & mine) == 0
        do:
          - call: take_any(q, k)
          - set: {early: early | 1 << (side * reach + number % reach)}
      - set: {early: early ^ mine}
