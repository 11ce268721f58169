version: 1
description: A reliable connection that also stores each message from its first byte to its last.
extends: rc
guarantees:
  line-order: true
