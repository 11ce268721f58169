version: 1
description: >
  A client READs a record that its owner may be changing. A version at each end of the record proves nothing, since
  one READ samples its lines in any order. Reading the version before and after, with fences, does.
params: {separate_reads: 1, body: 64, trailer: 128, size: trailer + 8}
nodes:
  a: {buffers: {copy: size}}
  b: {buffers: {record: size}}
connections:
  ab: {between: [a, b]}
threads:
  owner:
    node: b
    steps:
      - store: {at: record + trailer, value: 1}
      - store: {at: record + body, value: 7}
      - store: {at: record, value: 1}
  client:
    node: a
    steps:
      - if: separate_reads
        then:
          - read: {qp: ab, local: copy, remote: record, size: 8, signaled: false}
          - read: {qp: ab, local: copy + body, remote: record + body, size: 8, signaled: false, fence: true}
          - read: {qp: ab, local: copy + trailer, remote: record + trailer, size: 8, fence: true}
        else:
          - read: {qp: ab, local: copy, remote: record}
      - poll: ab.send
      - if: u64(copy) == u64(copy + trailer)
        then:
          - assert: u64(copy + body) == 7 * u64(copy)
expect:
  - {verdict: pass}
  - {set: {separate_reads: 0}, verdict: assertion}
  - {set: {separate_reads: 0}, assume: [read-order], verdict: pass}
