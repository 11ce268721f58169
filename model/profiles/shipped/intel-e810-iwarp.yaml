version: 1
description: Intel E810 in iWARP mode, where messages land in any order and a completion says only that one has left.
extends: intel-e810
link: iwarp
sources:
  - &driver https://github.com/torvalds/linux/blob/01798df198/drivers/infiniband/hw/irdma/verbs.c
guarantees:
  write-order: false
  write-once: false
features:
  ud: false
  send-immediate: {value: false, source: *driver}
habits:
  completes_unacknowledged: true
  reads_need_remote_write: true
