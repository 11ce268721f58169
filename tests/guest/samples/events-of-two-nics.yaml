version: 1
description: A CQ that two NICs share gives one event for an arming, although each device has a part of it.
nodes:
  a: {nics: 2, buffers: {word: 8}, cqs: {both: {depth: 8}}}
  b: {nics: 2, buffers: {word: 8}}
connections:
  first: {between: [a, b], nic: 0, a: {send_cq: both}}
  second: {between: [a, b], nic: 1, a: {send_cq: both}}
threads:
  client:
    node: a
    steps:
      - arm: {cq: both, solicited: true}
      - write: {qp: first, value: 1, remote: word}
      - poll: both
      - arm: both
      - write: {qp: first, value: 1, remote: word}
      - wait_event: both
      - write: {qp: second, value: 2, remote: word}
      - poll: {cq: both, count: 2}
      - compute: 20ms
      - arm: both
      - try_event: {cq: both, as: event}
      - assert: event == 0
      - write: {qp: second, value: 3, remote: word}
      - wait_event: both
