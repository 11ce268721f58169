# Modelled on https://github.com/PaddlePaddle/FastDeploy/pull/8091
version: 1
description: >
  When a chain does not fit, its first requests stay posted. Posting all of it again, with no poll, fails
  every time. The fix makes room and resumes at the refused request.
params: {depth: 2, blocks: 3, attempts: 3, resume: 0}
nodes:
  a: {}
  b: {buffers: {cache: 8 * blocks}}
connections:
  ab: {between: [a, b], send_depth: depth}
threads:
  sender:
    node: a
    steps:
      - repeat: attempts
        do:
          - chain: ab
            from: first
            accepted: taken
            do:
              - repeat: blocks
                as: i
                do:
                  - write: {value: i + 1, remote: cache + 8 * i}
          - set: {posted: posted + taken}
          - if: first + taken == blocks
            then:
              - break
          - if: resume
            then:
              - poll: {cq: ab.send, count: taken}
              - set: {first: first + taken}
      - assert: posted == blocks
final:
  - {count: blocks, as: i, assert: u64(b.cache + 8 * i) == i + 1}
expect:
  - {verdict: assertion}
  - {set: {resume: 1}, verdict: pass}
