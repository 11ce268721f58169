# What the collectives have in common. Each NIC of a node has a thread, which does the network's part for the
# ranks that share it. What those ranks pass to each other inside the node takes time, at local_rate. Bytes are
# moved but not combined: ring-all-reduce.yaml and all-to-all.yaml check the data too.
version: 1
include: _arrivals.yaml
params:
  size: 8MiB           # As nccl-tests count it: the whole array of one rank.
  size_is_block: false # As MPI's benchmarks count an all-gather or all-to-all: one rank's part of it.
  nodes: 4
  ranks: nodes         # The same number on each node.
  nics: 1              # Of each node.
  on_gpus: false
  leaf: 0              # NICs on a leaf switch. With 0, all are on one switch.
  rails: false         # Whether each NIC of a node has leaves of its own.
  oversubscription: 1  # A leaf's links down, for each link up. The number of links up is rounded down.
  uses_ecmp: false     # Otherwise routing is adaptive.
  # The profile's costs replace these.
  device_cost_post: 60ns
  device_cost_poll: 30ns
  device_cost_rendezvous: 0ns
  device_cost_eager_limit: 8KiB
  device_cost_copy_bandwidth: 80Gb/s
  device_cost_nvlink_bandwidth: 2400Gb/s
  local_rate: device_cost_nvlink_bandwidth if on_gpus else device_cost_copy_bandwidth
  array: size * ranks if size_is_block else size
  parts: ranks         # Of the array, each a message of its own.
  eager: not on_gpus and array <= device_cost_eager_limit * parts
  # The library's work for each message of a rank.
  overhead: device_cost_post + device_cost_poll if eager else device_cost_rendezvous
  # On one switch, nodes and NICs that do the same take the same time, and so need not all be simulated.
  simulated_nodes: nodes
  simulated_nics: nics
  local: max(ranks / nodes, 1)
  ranks_are_a_multiple_of_nodes: ranks == local * nodes
  lanes: simulated_nodes * simulated_nics
  ports: leaf if leaf > 0 else lanes
  leaves: simulated_nics * ((simulated_nodes + ports - 1) / ports) if rails and leaf > 0 else (lanes + ports - 1) / ports
  per_mebibyte: 8MiB * 1000us / (local_rate / 1000) if local_rate > 0 else 0ns
network:
  topology: fat-tree
  routing: ecmp if uses_ecmp else adaptive
  rails: rails and leaf > 0
  down: [ports, leaves]
  up: [1, "max(ports / oversubscription, 1)"]
nodes:
  server:
    count: simulated_nodes
    nics: simulated_nics
    gpus: simulated_nics
    buffers:
      source: &buffer {count: simulated_nics, size: 1GiB, memory: gpu if on_gpus else host, location: index * on_gpus}
      target: *buffer
    cqs:  # For a scenario with many connections to a NIC.
      sent: {count: simulated_nics, depth: 1024}
      received: {count: simulated_nics, depth: 65536}
procedures:
  start:
    steps:
      - assert: ranks_are_a_multiple_of_nodes
      - barrier: ready
  pass_locally:
    args: [bytes]
    steps:
      - compute: bytes / 1MiB * per_mebibyte + bytes % 1MiB * per_mebibyte / 1MiB
