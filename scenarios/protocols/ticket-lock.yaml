version: 1
description: >
  Two clients, or three, count under a ticket lock that lives on another node. The WRITE that releases the lock
  must not pass the one that updates the count.
params: {rounds: 1, third: 0, clients: 2 + third}
nodes:
  home: {buffers: {next: 8, serving: 8, total: 8}}
  client: {count: clients, buffers: {word: 8}}
connections:
  link: {count: clients, between: [client(index), home]}
procedures:
  fetch:
    args: [q, source]
    steps:
      - read: {qp: q, local: word, remote: source}
      - poll: q.send
      - return: u64(word)
threads:
  counter:
    count: clients
    as: me
    node: client(me)
    steps:
      - repeat: rounds
        do:
          - fetch_add: {qp: link(me), local: word, remote: next, add: 1}
          - poll: link(me).send
          - set: {ticket: u64(word), turn: -1}
          - while: turn != ticket
            do:
              - call: fetch(link(me), serving)
                as: turn
          - call: fetch(link(me), total)
            as: so_far
          - write: {qp: link(me), value: so_far + 1, remote: total, signaled: false}
          - write: {qp: link(me), value: ticket + 1, remote: serving}
          - poll: link(me).send
final:
  - u64(home.total) == rounds * clients
expect:
  - {profile: rc, verdict: pass}
  - {profile: rc-relaxed, verdict: assertion}
