# A messaging library's ping-pong. An eager message is copied through buffers that are registered already. For a
# rendezvous the sender offers a key, and the receiver READs the user's buffer and then acknowledges.
version: 1
profile: _profile.yaml
params:
  size: 16KiB
  warmups: 0
  rendezvous: true
  connected: false   # Beforehand, and not by the first message.
  registered: false  # Likewise.
  warm: false        # The caches.
  verify: false      # Fill and check each payload, which takes time.
  awaits_ack: true   # Before the sender gives the user's buffer back.
nodes:
  host:
    count: 2
    buffers:
      outbox: {size: size, registered: false, cold: not warm}
      inbox: {size: size, registered: false, cold: not warm}
      staging: size
      landing: size
connections:
  link:
    between: [host(0), host(1)]
    establish: beforehand if connected else on-first-use
procedures:
  # The registration cache: only the first use of a buffer pays.
  key_of:
    args: [buffer, key]
    steps:
      - if: not key
        then:
          - register: {at: buffer, as: key}
      - return: key
  next_message:
    steps:
      - poll: {cq: link.recv, as: wc}
      - recv: {qp: link, local: landing}
      - return: wc.imm
  push:
    args: [payload]
    shares: [out_key]
    steps:
      - if: verify
        then:
          - fill: {at: outbox, byte: payload}
      - if: rendezvous
        then:
          - call: key_of(outbox, out_key)
            as: out_key
          - send: {qp: link, imm: out_key, signaled: false}
          - if: not awaits_ack
            then:
              - fill: {at: outbox, byte: 0}
          - call: next_message
        else:
          - copy: {to: staging, from: outbox}
          - send: {qp: link, local: staging}
          - poll: link.send
  pull:
    args: [payload]
    shares: [in_key]
    steps:
      - call: next_message
        as: offer
      - if: rendezvous
        then:
          - call: key_of(inbox, in_key)
            as: in_key
          - read: {qp: link, local: inbox, lkey: in_key, remote: outbox, rkey: offer}
          - poll: link.send
          - send: {qp: link, signaled: false}
        else:
          - copy: {to: inbox, from: landing}
      - assert: not verify or filled(inbox, size, payload)
threads:
  side:
    count: 2
    node: host(index)
    steps:
      - repeat: 2
        do:
          - recv: {qp: link, local: landing}
      - if: registered
        then:
          - register: {at: outbox, as: out_key}
          - register: {at: inbox, as: in_key}
      - barrier: ready
      - repeat: warmups + 1
        as: i
        do:
          - if: index == 0
            then:
              - measure: message
                warmup: warmups
                per: 2
                do:
                  - call: push(i + 1)
                  - call: pull(i + 1)
            else:
              - call: pull(i + 1)
              - call: push(i + 1)
