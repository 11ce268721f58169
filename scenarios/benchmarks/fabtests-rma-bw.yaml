version: 1
description: >
  fi_rma_bw: both sides post a window of WRITEs or READs, and wait for every completion before the next window.
  Each side reports its own direction.
params:
  size: 64KiB
  iterations: 640
  window: 64
  operation: 0  # 0 for WRITE, 2 for READ, as the opcodes are numbered.
nodes:
  host:
    count: 2
    buffers: {source: "max(size, 8)", target: "max(size, 8)"}
connections:
  ab: {between: [host(0), host(1)], send_depth: window}
procedures:
  windows:
    steps:
      - repeat: (iterations + window - 1) / window
        as: round
        do:
          - set: {posts: "min(window, iterations - round * window)"}
          - repeat: posts
            do:
              - if: operation == 2
                then:
                  - read: {qp: ab, local: target, remote: source, size: size}
                else:
                  - write: {qp: ab, local: source, remote: target, size: size}
          - poll: {cq: ab.send, count: posts}
threads:
  client:
    node: host(0)
    steps:
      - measure: bandwidth
        do:
          - call: windows()
  server:
    node: host(1)
    steps:
      - call: windows()
expect:
  - {verdict: pass, set: {iterations: 3, window: 2, size: 8}}
  - {verdict: pass, command: run, measures: {bandwidth: {bandwidth: {min: 90Gb/s, max: 100Gb/s}}}}
  - {verdict: pass, command: run, profile: srd, set: {operation: 2}}
