version: 1
description: >
  Threads copy into the peer's mapped memory. One write-combining thread of the host fills the link; the card's
  uncached stores need about four.
include: _scif.yaml
params: {size: 12MiB, from_card: 1, copiers: 1, share: size / copiers}
threads:
  copier:
    count: copiers
    as: me
    node: card if from_card else host
    steps:
      - measure: stores
        bytes: share
        do:
          - copy: {to: peer(dma).inbox + me * share, from: outbox + me * share, size: share}
          - cpu_fence
final:
  - filled(host.inbox, size, 7) if from_card else filled(card.inbox, size, 7)
expect:
  - {set: {size: 128, copiers: 2}, verdict: pass}
  - {command: run, set: {from_card: 0}, verdict: pass, measures: &full {stores: {bandwidth: {min: 36Gb/s, max: 40Gb/s}}}}
  - {command: run, verdict: pass, measures: {stores: {bandwidth: {max: 10Gb/s}}}, bottleneck: thread}
  - {command: run, set: {copiers: 3}, verdict: pass, measures: {stores: {bandwidth: {max: 30Gb/s}}}}
  - {command: run, set: {copiers: 4}, verdict: pass, measures: *full}
  - {command: run, set: {copiers: 8}, verdict: pass, measures: *full, bottleneck: PCIe window}
