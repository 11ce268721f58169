# Two ways for a small message. `number` counts the messages of one direction of one connection, from 0.
version: 1
profile: _profile.yaml
params:
  size: 32
  slots: 32
  slot_size: 8KiB
  ring_size: slots * slot_size
procedures:
  # The last byte of a slot says that the message is there.
  put_in_ring:
    args: [qp, ring, number]
    steps:
      - fill: {at: outbox, byte: number % 255 + 1}
      - write: {qp: qp, local: outbox, remote: ring + number % slots * slot_size, inline: true}
      - poll: qp.send
  has_arrived:
    args: [ring, number]
    steps:
      - set: {slot: ring + number % slots * slot_size}
      - if: u8(slot + size - 1) != number % 255 + 1
        then:
          - return: false
      - assert: filled(slot, size, number % 255 + 1)
      - return: true
  take_from_ring:
    args: [ring, number]
    steps:
      - while: not arrived
        do:
          - call: has_arrived(ring, number)
            as: arrived
  send_message:
    args: [qp, number]
    steps:
      - fill: {at: outbox, byte: number % 255 + 1}
      - send: {qp: qp, local: outbox, inline: true}
      - poll: qp.send
  receive_message:
    args: [qp, number]
    steps:
      - poll: qp.recv
      - assert: filled(inbox, size, number % 255 + 1)
      - recv: {qp: qp, local: inbox}
