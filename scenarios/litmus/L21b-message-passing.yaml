version: 1
description: x86 keeps two stores, and two loads, in order. Arm does so only with both release and acquire.
params: {weak: 0, releases: 0, acquires: 0}
nodes:
  host: {cpu: arm if weak else x86, buffers: {data: 8, flag: 8}}
threads:
  writer:
    node: host
    steps:
      - store: {at: data, value: 1}
      - store: {at: flag, value: 1, order: release if releases else relaxed}
  reader:
    node: host
    steps:
      - set: {saw_flag: acquire(u64(flag)) if acquires else u64(flag)}
      - set: {saw_data: u64(data)}
observe: {flag: reader.saw_flag, data: reader.saw_data}
expect:
  - {verdict: pass, forbidden: {flag: 1, data: 0}}
  - {set: {weak: 1}, verdict: pass, allowed: {flag: 1, data: 0}}
  - {set: {weak: 1, releases: 1}, verdict: pass, allowed: {flag: 1, data: 0}}
  - {set: {weak: 1, acquires: 1}, verdict: pass, allowed: {flag: 1, data: 0}}
  - {set: {weak: 1, releases: 1, acquires: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}
