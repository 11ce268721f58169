version: 1
description: With the connection made, the buffers registered and the caches warm, the first message is like any other.
include: _ping-pong.yaml
params: {connected: true, registered: true, warm: true}
expect:
  - {verdict: pass, set: {size: 128, warmups: 1, verify: true}}
  - {command: run, verdict: pass, measures: {message: {latency: {about: 4.1us, percent: 10}}}}

  # Predicted: eager wins at 4 KiB, and the rendezvous at 16 KiB.
  - {command: run, verdict: pass, set: {size: 4KiB, rendezvous: false}, measures: {message: {latency: {max: 3.1us}}}}
  - {command: run, verdict: pass, set: {size: 4KiB}, measures: {message: {latency: {min: 3.1us}}}}
  - {command: run, verdict: pass, set: {rendezvous: false}, measures: {message: {latency: {min: 5us}}}}
