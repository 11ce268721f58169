version: 1
nodes:
  a: {}
  b: {buffers: {flag: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: flag}
  receiver:
    node: b
    steps:
      - await: u64(flag) == 1
