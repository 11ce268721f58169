version: 1
description: The first message pays for the connection, two registrations on each side, and cold caches.
include: _ping-pong.yaml
expect:
  - {verdict: pass, set: {size: 128, warmups: 1, verify: true}}
  - {verdict: pass, set: {size: 128, warmups: 1, verify: true, rendezvous: false}}
  # The offer has been sent, but the receiver has yet to READ.
  - {verdict: assertion, set: {size: 128, verify: true, awaits_ack: false}}

  # The reported latencies, to which the profile is fitted.
  - {command: run, verdict: pass, bottleneck: connecting, measures: {message: {latency: {about: 482.6us, percent: 10}}}}
  - {command: run, verdict: pass, set: {warmups: 1}, measures: {message: {latency: {about: 10us, percent: 10}}}}
  - {command: run, verdict: pass, set: {warmups: 2}, measures: {message: {latency: {about: 4.5us, percent: 10}}}}
  - {command: run, verdict: pass, set: {warmups: 3}, measures: {message: {latency: {about: 4.1us, percent: 10}}}}

  # One cause removed at a time. These follow from the fit; the report has no such figures.
  - {command: run, verdict: pass, set: {connected: true}, measures: {message: {latency: {about: 111us, percent: 3}}}}
  - {command: run, verdict: pass, set: {registered: true}, measures: {message: {latency: {about: 448us, percent: 3}}}}
  - {command: run, verdict: pass, set: {warm: true}, measures: {message: {latency: {about: 410us, percent: 3}}}}
