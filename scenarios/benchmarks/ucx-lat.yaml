version: 1
description: >
  ucx_perftest's ucp_am_lat, tag_lat and stream_lat. The connection is made on first use and the caches start
  cold, so that without a warm-up the first message pays for both.
include: osu-latency.yaml
params:
  warmup: 10
  cold: true
expect:
  - {verdict: pass, command: run, measures: {latency: {latency: {max: 2us}}}}
  - {verdict: pass, command: run, set: {warmup: 0, iterations: 1}, measures: {latency: {latency: {min: 100us}}}}
