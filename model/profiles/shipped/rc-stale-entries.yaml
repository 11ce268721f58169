version: 1
description: A reliable connection whose completions stay in their CQ when the queue pair is reset or destroyed.
extends: rc
habits:
  keeps_entries_of_dead_qps: true
