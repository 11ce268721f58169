version: 1
description: A thread spins on a flag and a CQ until a late WRITE comes.
params: {wait: 1s}
nodes: {a: {}, b: {buffers: {flag: 8}}}
connections: {ab: {between: [a, b]}}
threads:
  writer: {node: a, steps: [compute: wait, write: {qp: ab, value: 1, remote: flag}]}
  spinner: {node: b, steps: [{while: u64(flag) == 0, do: [try_poll: ab.recv]}]}
