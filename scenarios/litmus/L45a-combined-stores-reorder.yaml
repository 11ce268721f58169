version: 1
description: Write-combined stores to different lines arrive in any order, unless a fence stands between them.
profile: scif
params: {fenced: 0, flag: 64}
nodes:
  host: {}
  card: {buffers: {page: {size: 128, window: write-combining}}}
threads:
  writer:
    node: host
    steps:
      - store: {at: card.page, value: 1}
      - if: fenced
        then:
          - cpu_fence
      - store: {at: card.page + flag, value: 1}
      - cpu_fence
  reader:
    node: card
    steps:
      - set: {saw_flag: u64(page + flag), saw_data: u64(page)}
observe: {flag: reader.saw_flag, data: reader.saw_data}
expect:
  - {verdict: pass, allowed: {flag: 1, data: 0}}
  - {set: {fenced: 1}, verdict: pass, forbidden: {flag: 1, data: 0}}
