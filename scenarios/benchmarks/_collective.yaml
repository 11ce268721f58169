# What the collectives have in common. Each NIC of a node has a thread, which does the network's part for the
# ranks that share it. What those ranks pass to each other inside the node takes time, at local_rate. Bytes are
# moved but not combined: ring-all-reduce.yaml and all-to-all.yaml check the data too.
version: 1
include: _arrivals.yaml
params:
  size: 8MiB           # As nccl-tests count it: the whole array of one rank.
  size_is_block: false # As MPI's benchmarks count an all-gather or all-to-all: one rank's part of it.
  nodes: 4
  ranks: nodes
  nics: 1              # Of each node.
  on_gpus: false
  leaf: 0              # NICs on a leaf switch. With 0, all are on one switch.
  rails: false         # Whether each NIC of a node has leaves of its own.
  oversubscription: 1  # A leaf's links down, for each link up.
  overhead: 0ns        # The library's work for each message of a rank.
  local_rate: 2400Gb/s if on_gpus else 80Gb/s
  # On one switch, nodes and NICs that do the same take the same time, and so need not all be simulated.
  simulated_nodes: nodes
  simulated_nics: nics
  local: ranks / nodes
  array: size * ranks if size_is_block else size
  lanes: simulated_nodes * simulated_nics
  ports: leaf if leaf > 0 else lanes
  leaves: simulated_nics * ((simulated_nodes + ports - 1) / ports) if rails and leaf > 0 else (lanes + ports - 1) / ports
  per_mebibyte: 8MiB * 1000us / (local_rate / 1000)
network:
  topology: fat-tree
  routing: adaptive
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
      sent: {count: simulated_nics, depth: 16}
      received: {count: simulated_nics, depth: 65536}
procedures:
  pass_locally:
    args: [bytes]
    steps:
      - compute: bytes / 1MiB * per_mebibyte + bytes % 1MiB * per_mebibyte / 1MiB
