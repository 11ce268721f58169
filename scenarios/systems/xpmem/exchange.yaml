version: 1
description: >
  Each rank holds structures of four vectors, and trades an equal slice of every vector with each other rank.
  A peer's slices go packed into one request, or without a copy, `entries` of them to a request.
profile: xpmem
params:
  ranks: 2
  packed: 0
  entries: 1
  one_node: 1
  structures: 100
  elements: 10000
  peers: ranks - 1
  slice: (elements + peers - 1) / peers  # Elements of a vector for one peer.
  length: slice * peers
  stride: 17 * length                    # Elements have 4, 4, 8 and 1 bytes.
  total: structures * stride
  parcel: total / peers
  pieces: 4 * structures
  requests: 1 if packed else (pieces + entries - 1) / entries
  local_ranks: ranks if one_node else 1
nodes:
  host:
    count: ranks / local_ranks
    nics: local_ranks
    buffers:
      source: {count: local_ranks, size: total, fill: 7}
      target: {count: local_ranks, size: total}
      outgoing: {count: local_ranks, size: total}
      incoming: {count: local_ranks, size: total}
      # The index of a structure, a byte for each vector: its element's size, and the sum of those before.
      widths: {size: 4, value: 0x01_08_04_04}
      starts: {size: 4, value: 0x10_08_04_00}
connections:
  link:  # Rank i's slice d goes to the rank d + 1 further on.
    count: [ranks, peers]
    as: [i, d]
    between: [host(i / local_ranks), host((i + d + 1) % ranks / local_ranks)]
    first: {nic: i % local_ranks, send_depth: requests}
    second: {nic: (i + d + 1) % local_ranks, recv_depth: requests}
procedures:
  post_slices:
    args: [q, data, d, receiving]
    steps:
      - while: k < pieces
        do:
          - if: receiving
            then:
              - recv:
                  qp: q
                  gather: &slices
                    count: min(entries, pieces - k)
                    as: e
                    at: data + (k + e) / 4 * stride + u8(starts + (k + e) % 4) * length + d * slice * u8(widths + (k + e) % 4)
                    size: slice * u8(widths + (k + e) % 4)
            else:
              - send: {qp: q, gather: *slices}
          - set: {k: k + entries}
  repack:
    args: [data, flat, d, unpacking]
    steps:
      - set: {at: d * parcel}
      - repeat: pieces
        as: k
        do:
          - set: {bytes: slice * u8(widths + k % 4)}
          - set: {offset: k / 4 * stride + u8(starts + k % 4) * length + d * bytes}
          - if: unpacking
            then:
              - copy: {to: data + offset, from: flat + at, size: bytes}
            else:
              - copy: {to: flat + at, from: data + offset, size: bytes}
          - set: {at: at + bytes}
threads:
  rank:
    count: ranks
    as: me
    node: host(me / local_ranks)
    steps:
      - set: {own: me % local_ranks}
      - measure: exchange
        do:
          - repeat: peers
            as: d
            do:
              - set: {inbound: &inbound "peer(link((me + peers - d) % ranks, d)) if one_node else link((me + peers - d) % ranks, d)"}
              - if: packed
                then:
                  - recv: {qp: inbound, local: incoming(own) + d * parcel, size: parcel}
                else:
                  - call: post_slices(inbound, target(own), d, true)
          - repeat: peers
            as: d
            do:
              - if: packed
                then:
                  - call: repack(source(own), outgoing(own), d, false)
                  - send: {qp: "link(me, d)", local: outgoing(own) + d * parcel, size: parcel}
                else:
                  - call: post_slices(link(me, d), source(own), d, false)
          - repeat: peers
            as: d
            do:
              - set: {inbound: *inbound}
              - poll: {cq: inbound.recv, count: requests}
              - if: packed
                then:
                  - call: repack(target(own), incoming(own), d, true)
              - poll: {cq: "link(me, d).send", count: requests}
final:
  - {count: ranks, as: i, assert: "filled(host(i / local_ranks).target(i % local_ranks), total, 7)"}
expect:
  - {set: {structures: 1, elements: 1, entries: 2}, verdict: pass}
  - {set: {structures: 1, elements: 1, packed: 1}, verdict: pass}
  # Between two ranks, 400 requests beat packing. Among sixteen, packing wins. A gather list beats both.
  - {command: run, set: {packed: 1}, verdict: pass, measures: {exchange: {latency: {min: 4ms}}}}
  - {command: run, verdict: pass, measures: {exchange: {latency: {min: 2ms, max: 3ms}}}}
  - {command: run, set: {entries: 400}, verdict: pass, measures: {exchange: {latency: {max: 2ms}}}}
  - {command: run, set: {ranks: 16}, verdict: pass, measures: {exchange: {latency: {min: 15ms}}}, bottleneck: thread}
  - command: run
    set: {ranks: 16, packed: 1}
    verdict: pass
    measures: {exchange: {latency: {min: 4ms, max: 6ms}}}
    bottleneck: memory
  - {command: run, set: {ranks: 16, entries: 400}, verdict: pass, measures: {exchange: {latency: {max: 2ms}}}}
