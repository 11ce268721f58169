version: 1
description: >
  A receiver attaches each buffer that it is sent, and keeps the segment in case the buffer comes again. A sender that
  never reuses buffers takes it to the limit on segments. A cache that evicts stays below.
profile: xpmem
params:
  messages: 600
  distinct_buffers: messages
  size: 64
  evict: 0
  slots: 64 if evict else distinct_buffers
nodes:
  host:
    buffers:
      heap: {size: distinct_buffers * size, fill: 7, registered: false}
      inbox: size
      cache: {size: 16 * slots, registered: false}  # In each slot a key, and the buffer that it is for.
connections:
  shared: {between: [host, host]}
procedures:
  attach:
    args: [number]
    steps:
      - set: {slot: 16 * (number % slots), key: u64(cache + slot)}
      - if: key != 0 and u64(cache + slot + 8) == number
        then:
          - return: key
      - if: key != 0
        then:
          - deregister: {key: key}
      - register: {at: heap + number * size, size: size, rights: [remote-read], as: key}
      - store: {at: cache + slot, value: key}
      - store: {at: cache + slot + 8, value: number}
      - return: key
threads:
  receiver:
    node: host
    steps:
      - repeat: messages
        as: i
        do:
          - measure: receive
            do:
              - set: {offered: i % distinct_buffers}
              - call: attach(offered)
                as: segment
              - read: {qp: shared, local: inbox, remote: heap + offered * size, rkey: segment}
              - poll: shared.send
final:
  - filled(host.inbox, size, 7)
expect:
  - {verdict: resource-exhausted}
  - {set: {distinct_buffers: 16}, verdict: pass}  # Reusing buffers hides the leak.
  - {set: {evict: 1}, verdict: pass}
  - {command: run, set: {evict: 1}, verdict: pass, measures: {receive: {latency: {min: 5us}}}, bottleneck: registering}
  - {command: run, set: {evict: 1, distinct_buffers: 16}, verdict: pass, measures: {receive: {latency: {max: 2us}}}}
