version: 1
description: Reliable delivery in no order, as by Amazon's Scalable Reliable Datagram.
extends: rc
sources:
  - &srd https://github.com/amzn/amzn-drivers/blob/9c4730045d/kernel/linux/efa/SRD.txt
  - &provider https://github.com/linux-rdma/rdma-core/blob/002f9f174c/providers/efa/verbs.c
guarantees:
  delivery-order: {value: false, source: *srd}
  write-order: {value: false, source: *srd}
  write-once: false
  completion-visibility: true
features:
  atomics: {value: false, source: *provider}
  fence: {value: false, source: *provider}
  unsignaled: {value: false, source: *provider}
