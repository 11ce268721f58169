version: 1
description: Linux's software RoCE device (rxe), as in kernel 6.1.
extends: rc
link: roce
sources:
  - &seen observed on Linux 6.1
  - &parameters https://github.com/torvalds/linux/blob/031616c434/drivers/infiniband/sw/rxe/rxe_param.h
  - &responder it copies each packet once, in sequence and before any completion, in https://github.com/torvalds/linux/blob/5ff31dfcd6/drivers/infiniband/sw/rxe/rxe_resp.c
guarantees:
  delivery-order: {value: true, source: *responder}
  write-order: {value: true, source: *responder}
  write-once: {value: true, source: *responder}
  send-placement: {value: true, source: *responder}
features:
  out-of-order: false
  gpu-memory: false
limits:
  max_inline: {value: 512, source: *parameters}
  max_gather: {value: 32, source: *parameters}
  max_send_depth: {value: 1048576, basis: probed, source: *seen}
  max_recv_depth: {value: 1048576, basis: probed, source: *seen}
  max_cq_depth: {value: 32767, source: *parameters}
  max_reads: {value: 128, source: *parameters}
  max_message: {value: 8 MiB, source: *parameters}
  max_datagram: {value: 4 KiB, source: *parameters}
habits:
  frees_slots_unpolled: {value: true, basis: probed, source: *seen}
  keeps_entries_of_dead_qps: {value: true, basis: probed, source: *seen}
  refuses_unaligned_atomics: {value: true, basis: probed, source: *seen}
  reports_remote_errors: {value: false, basis: probed, source: *seen}
  reports_last_wqe: {value: false, source: "drivers/infiniband/sw/rxe of Linux 6.1, where nothing raises it"}
  retries_for_ever: {value: true, basis: probed, source: *seen}
  times_out_without_receive: {value: true, basis: probed, source: *seen}
  bad_local_key: {value: loc_qp_op_err, basis: probed, source: *seen}
  short_receive_at_sender: {value: rem_op_err, basis: probed, source: *seen}
  short_receive_at_receiver: {value: loc_qp_op_err, basis: probed, source: *seen}
  no_receive: {value: rnr_retry_exc_err, basis: probed, source: *seen}
