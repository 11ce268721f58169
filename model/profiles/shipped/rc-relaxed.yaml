version: 1
description: A reliable connection into memory with relaxed ordering, where separate messages land in any order.
extends: rc
guarantees:
  write-order: false
