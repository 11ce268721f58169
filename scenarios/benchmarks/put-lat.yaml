version: 1
description: "osu_put_latency: one WRITE at a time, and a flush. Latency is the time until its completion."
include: _latency.yaml
params:
  relaxed_ordering: 0
threads:
  writer:
    node: client
    steps:
      - repeat: warmup + iterations
        do:
          - measure: put
            warmup: warmup
            do:
              - write: {qp: link, local: outbox, remote: inbox, inline: size <= inline}
              - poll: link.send
expect:
  - {verdict: pass, set: {iterations: 2}}
  - {command: run, verdict: pass, set: {inline: 32}, measures: {put: {latency: {min: 1.2us, max: 2us}}}}
