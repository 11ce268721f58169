version: 1
description: >
  ucx_perftest's ucp_am_bw, tag_bw and stream_bw: a stream that sends the next message as soon as fewer than a
  window are unfinished.
include: osu-latency.yaml
params:
  size: 64KiB
  iterations: 640
  window: 32
  # The stream has no flow control, and counts its completions without looking at which message they are for.
  receives: window + 2 if waits_for_receives else max(window + 2, iterations)
  slots: window if device_delivery_order else iterations
threads:
  client:
    node: host(0)
    steps:
      - call: start(0)
      - measure: bandwidth
        bytes: size * iterations
        messages: iterations
        do:
          - repeat: iterations
            as: i
            do:
              - call: wait_for(0, i + 1 - window, 0, 0)
              - call: isend(0, i)
          - call: wait_for(0, iterations, 0, 0)
  server:
    node: host(1)
    steps:
      - call: start(0)
      - call: wait_for(0, 0, iterations, 0)
expect:
  - {verdict: pass, set: {iterations: 3, window: 2, size: 8}}
  - {verdict: pass, profile: efa, set: {iterations: 3, window: 2, size: 64}}
  - {verdict: pass, command: run, measures: {bandwidth: {bandwidth: {min: 90Gb/s, max: 100Gb/s}}}}
