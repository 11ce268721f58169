# Modelled on https://github.com/spdk/spdk/issues/3069
version: 1
description: >
  A server starts a request only when all its READs fit under the limit on outstanding ones. One that needs
  more than the limit waits for ever. The fix issues them in batches.
params: {read_depth: 2, pieces: 3, in_batches: 0}
nodes:
  host: {buffers: {payload: {size: 64 * pieces, fill: 7}}}
  target: {buffers: {copy: 64 * pieces}}
connections:
  io: {between: [host, target], max_reads: read_depth, max_incoming_reads: read_depth}
threads:
  server:
    node: target
    steps:
      - while: finished < pieces
        do:
          - set: {room: read_depth - (issued - finished), wanted: pieces - issued}
          - if: in_batches
            then:
              - set: {wanted: "min(wanted, room)"}
          - if: wanted > 0 and wanted <= room
            then:
              - repeat: wanted
                do:
                  - read: {qp: io, local: copy + 64 * issued, remote: payload + 64 * issued, size: 64}
                  - set: {issued: issued + 1}
            else:
              - poll: io.send
              - set: {finished: finished + 1}
      - assert: filled(copy, 64 * pieces, 7)
expect:
  - {verdict: deadlock}
  - {set: {in_batches: 1}, verdict: pass}
  - {set: {pieces: 2}, verdict: pass}
