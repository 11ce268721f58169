version: 1
description: Each rank sends its array to the next, so one rank of each node uses the network.
include: _ring.yaml
params:
  steps: 1
  parts: 1
  chunk: array
  rings: 1
expect:
  - {verdict: pass, set: {nodes: 2, size: 16}}
  - command: run
    verdict: pass
    set: {on_gpus: true, ranks: 16, nics: 4}
    measures: {collective: {latency: {min: 671us, max: 690us}}}
