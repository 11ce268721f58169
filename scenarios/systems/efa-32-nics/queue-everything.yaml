version: 1
description: The slow program. One thread posts everything and then polls, and each NIC connects on its first use.
include: _writer.yaml
params: {cost: 475ns, writes: 16000}
expect:
  - {verdict: pass, set: {gpus: 1, nics: 1, size: 64, writes: 3, depth: 2}}
  - {verdict: deadlock, set: {gpus: 1, nics: 1, size: 64, writes: 3, depth: 2, polls_on_eagain: false}}

  # Reported figures. The first fits the time to connect, the second `cost`; the third is predicted.
  - {<<: &run {command: run, verdict: pass}, set: {size: 1MiB, writes: 2000}, bottleneck: connecting, measures: {stream: {bandwidth: {about: 417.7Gb/s, percent: 15}}}}
  - {<<: *run, set: {size: 64KiB}, bottleneck: connecting, measures: {stream: {bandwidth: {about: 179.6Gb/s, percent: 15}}}}
  - {<<: *run, set: {gpus: 1, nics: 1}, bottleneck: link, measures: {stream: {bandwidth: {about: 94.9Gb/s, percent: 15}}}}

  # One change at a time. The report has no figures for these.
  - {<<: *run, set: {thread_per_gpu: true}, bottleneck: connecting, measures: {stream: {bandwidth: {about: 1194Gb/s, percent: 3}}}}
  - {<<: *run, set: {warm_up: true}, bottleneck: thread worker, measures: {stream: {bandwidth: {about: 704Gb/s, percent: 3}}}}
  - {<<: *run, set: {interleaved: true}, bottleneck: connecting, measures: {stream: {bandwidth: {about: 180Gb/s, percent: 3}}}}
