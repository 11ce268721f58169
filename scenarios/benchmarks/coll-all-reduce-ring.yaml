version: 1
description: "An all-reduce by rings: a lap that adds the chunks, and a lap that hands the sums round."
include: _ring.yaml
params:
  steps: 2 * (ranks - 1)
  adding_steps: ranks - 1
expect:
  - {verdict: pass, set: {nodes: 2, size: 16, depth: 1}}
  - {verdict: pass, profile: efa, set: {nodes: 2, size: 16, depth: 1}}
  # Each link carries 2 * 3/4 of 8 MiB, which takes 1.007 ms at 100 Gb/s.
  - {command: run, verdict: pass, set: {on_gpus: true}, measures: {collective: {latency: {min: 1.007ms, max: 1.05ms}}}}
  - command: run
    verdict: pass
    set: {on_gpus: true, ranks: 16, nics: 4}
    measures: {collective: {latency: {min: 314us, max: 330us}}}
