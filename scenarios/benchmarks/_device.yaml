# The profile's values replace these, so that a benchmark asks only for what the device has.
version: 1
params:
  device_unsignaled: true
  device_inline_writes: true
  device_delivery_order: true
  device_max_inline: 4KiB
  device_max_send_size: 2GiB
  device_max_recv_depth: 1000000
  device_ignores_rnr_retry: false
  device_completes_unacknowledged: false
  waits_for_receives: not (device_ignores_rnr_retry or device_completes_unacknowledged)
