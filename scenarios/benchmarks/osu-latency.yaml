version: 1
description: >
  osu_latency: half the round trip of a message through an MPI library. Up to eager_limit a message is copied
  through bounce buffers. Above it the sender announces it, and the receiver READs it and says so.
include: _device.yaml
params:
  size: 8
  iterations: 100
  warmup: 0
  inline: min(128, device_max_inline)
  device_cost_eager_limit: 8KiB  # The profile's costs replace these two.
  device_cost_rendezvous: 0ns
  eager_limit: device_cost_eager_limit
  rendezvous: device_cost_rendezvous  # The receiver's work for each announced message.
  window: 1
  pairs: 1
  cold: false
  eager: size <= eager_limit
  slot: max(size, 8) if eager else 8
  slots: window  # Bounce buffers of the sender.
  receives: window + 2
  queue: 3 * window + 4  # A window of messages, of READs and of replies to the peer's.
  # What a message is, in its immediate, and what a request is, in its id.
  payload: 1
  announced: 2
  fetched: 3
  acknowledged: 4
nodes:
  host:
    count: 2
    buffers:
      source: {count: pairs, size: "max(size, 8)", cold: cold}
      target: {count: pairs, size: "max(size, 8)"}
      outbox: {count: pairs, size: slot * slots}
      inbox: {count: pairs, size: slot}
    cqs:
      events: {count: pairs, depth: "queue + max(queue, receives)"}
connections:
  pair:
    count: pairs
    between: [host(0), host(1)]
    send_depth: queue
    recv_depth: max(queue, receives)
    send_cq: events(index)
    recv_cq: events(index)
    max_inline: max(inline, 8)
    establish: on-first-use if cold else beforehand
procedures:
  start:
    args: [me]
    steps:
      - repeat: receives
        do:
          - recv: {qp: pair(me), local: inbox(me), size: slot}
      - barrier: ready
  notify:
    args: [me, what]
    steps:
      - send: {qp: pair(me), value: 0, imm: what}
  isend:
    args: [me, n]
    steps:
      - if: not eager
        then:
          - call: notify(me, announced)
          - return
      - if: size <= inline
        then:
          - send: {qp: pair(me), local: source(me), size: size, inline: true, imm: payload, id: payload}
          - return
      - copy: {to: outbox(me) + n % slots * slot, from: source(me), size: size}
      - send: {qp: pair(me), local: outbox(me) + n % slots * slot, size: size, imm: payload, id: payload}
  progress:
    args: [me]
    shares: [sent, received, acks]
    steps:
      - poll: {cq: events(me), as: wc}
      - if: not wc.is_recv
        then:
          - set: {sent: sent + (wc.id == payload), received: received + (wc.id == fetched)}
          - if: wc.id == fetched
            then:
              - call: notify(me, fetched)
          - return
      - if: wc.imm == payload
        then:
          - copy: {to: target(me), from: inbox(me), size: size}
      - if: wc.imm == announced
        then:
          - compute: rendezvous
          - read: {qp: pair(me), local: target(me), remote: source(me), size: size, id: fetched}
      - recv: {qp: pair(me), local: inbox(me), size: slot}
      - set:
          sent: sent + (wc.imm == fetched)
          received: received + (wc.imm == payload)
          acks: acks + (wc.imm == acknowledged)
  wait_for:
    args: [me, sends, receives, replies]
    shares: [sent, received, acks]
    steps:
      - while: sent < sends or received < receives or acks < replies
        do:
          - call: progress(me)
threads:
  client:
    node: host(0)
    steps:
      - call: start(0)
      - repeat: warmup + iterations
        as: i
        do:
          - measure: latency
            warmup: warmup
            per: 2
            bytes: size
            messages: 1
            do:
              - call: isend(0, i)
              - call: wait_for(0, i + 1, i + 1, 0)
  server:
    node: host(1)
    steps:
      - call: start(0)
      - repeat: warmup + iterations
        as: i
        do:
          - call: wait_for(0, i, i + 1, 0)
          - call: isend(0, i)
      - call: wait_for(0, warmup + iterations, 0, 0)
expect:
  - {verdict: pass, set: {iterations: 2}}
  - {verdict: pass, set: {iterations: 2, size: 64, eager_limit: 8}}
  - {verdict: pass, profile: efa, set: {iterations: 2}}
  - {verdict: pass, command: run, measures: {latency: {latency: {min: 0.5us, max: 2us}}}}
  - {verdict: pass, command: run, set: {size: 1MiB}, measures: {latency: {latency: {min: 84us, max: 95us}}}}
