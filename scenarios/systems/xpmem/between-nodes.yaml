version: 1
description: >
  The same exchange between two nodes, with short vectors. A NIC takes only so many gather entries in a request,
  and that limit decides how much of the gain is left.
include: exchange.yaml
profile: connectx-6
params: {one_node: 0, elements: 100, entries: 30}
expect:
  - {set: {structures: 1, elements: 1, entries: 3}, verdict: pass}
  - {set: {entries: 31}, verdict: invalid-request}
  - {profile: efa, set: {entries: 3}, verdict: invalid-request}
  - {command: run, set: {entries: 1}, verdict: pass, measures: {exchange: {latency: {min: 80us}}}, bottleneck: thread}
  - {command: run, set: {packed: 1}, verdict: pass, measures: {exchange: {latency: {min: 45us, max: 65us}}}}
  - {command: run, set: {entries: 2}, verdict: pass, measures: {exchange: {latency: {min: 45us, max: 65us}}}}
  - {command: run, verdict: pass, measures: {exchange: {latency: {max: 25us}}}}
