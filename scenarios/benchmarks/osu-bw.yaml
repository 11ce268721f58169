version: 1
description: >
  osu_bw, osu_bibw and osu_mbw_mr: each pair of ranks sends a window of messages, and waits until all have
  arrived before it sends the next. iterations counts the messages of one sender.
include: osu-latency.yaml
params:
  size: 64KiB
  iterations: 640
  window: 64
  bidirectional: false
procedures:
  send_windows:
    args: [me]
    steps:
      - measure: bandwidth
        bytes: size * iterations
        messages: iterations
        do:
          - repeat: (iterations + window - 1) / window
            as: round
            do:
              - set: {last: "min((round + 1) * window, iterations)"}
              - repeat: last - round * window
                as: i
                do:
                  - call: isend(me, i)
              - call: wait_for(me, last, last if bidirectional else 0, 0 if bidirectional else round + 1)
  receive_windows:
    args: [me]
    steps:
      - repeat: (iterations + window - 1) / window
        as: round
        do:
          - call: wait_for(me, 0, min((round + 1) * window, iterations), 0)
          - call: notify(me, acknowledged)
threads:
  client:
    count: pairs
    node: host(0)
    steps:
      - call: start(index)
      - call: send_windows(index)
  server:
    count: pairs
    node: host(1)
    steps:
      - call: start(index)
      - if: bidirectional
        then:
          - call: send_windows(index)
        else:
          - call: receive_windows(index)
expect:
  - {verdict: pass, set: {iterations: 3, window: 2, size: 8}}
  - {verdict: pass, profile: efa, set: {iterations: 3, window: 2, size: 8}}
  - {verdict: pass, set: {iterations: 2, window: 1, size: 64, eager_limit: 8, bidirectional: true}}
  - {verdict: pass, command: run, measures: {bandwidth: {bandwidth: {min: 90Gb/s, max: 100Gb/s}}}}
  - verdict: pass
    command: run
    set: {bidirectional: true}
    measures: {bandwidth: {bandwidth: {min: 180Gb/s, max: 200Gb/s}}}
