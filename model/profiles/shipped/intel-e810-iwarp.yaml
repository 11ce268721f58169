version: 1
description: Intel E810 in iWARP mode, where messages land in any order and a completion says only that one has left.
extends: intel-e810
guarantees:
  write-order: false
features:
  ud: false
habits:
  completes_unacknowledged: true
