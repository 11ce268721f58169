# A made-up cluster. The rows of synthetic.csv follow from these costs by the stages in docs/timing.md. In ns, for
# a message of S bytes:
#   wire    = (S + header * packets) / link_bandwidth
#   travel  = 2 * nic_latency + 2 * hop_latency
#   message = wire + travel + min(S, mtu) / buffering_bandwidth
#   start   = post + doorbell + doorbell_latency + nic_request
#   ib_write_lat  = start + dma_read + message + nic_receive + dma_write
#   ib_send_lat   = ib_write_lat + receive_match + completion_write + poll + post_receive
#   ib_read_lat   = start + travel + nic_read + dma_read + message + dma_write + completion_write + poll
#   ib_atomic_lat = ib_read_lat, with nic_atomic for nic_read
#   ib_write_bw   = S / max(wire, post + doorbell); ib_read_bw likewise, where the wire is the limit
#   a collective  = wire * (ranks - 1) / ranks, twice for an all-reduce; send-receive is one wire.
#                   An all-to-all first copies its own block, of S / ranks bytes, at nvlink_bandwidth.
version: 1
name: synthetic
extends: rc
costs:
  post: 90ns
  doorbell: 70ns
  post_receive: 30ns
  poll: 40ns
  doorbell_latency: 260ns
  dma_read: 710ns
  dma_write: 230ns
  completion_write: 80ns
  nic_latency: 150ns
  nic_request: 20ns
  nic_receive: 15ns
  nic_read: 120ns
  nic_atomic: 400ns
  receive_match: 110ns
  hop_latency: 190ns
  buffering_bandwidth: 80Gb/s
  link_bandwidth: 200Gb/s
  pcie_bandwidth: 400Gb/s
  nvlink_bandwidth: 2400Gb/s
  mtu: 2048
  header: 82
