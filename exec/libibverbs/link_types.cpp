// The values are those of Linux's siw, irdma and efa.
#include "link_types.hpp"

#include <cstdio>

extern "C" const char* ibv_get_sysfs_path();

namespace verbcheck::exec {

void adapt_to_link(ibv_device& device, LinkType link) {
  if (link == LinkType::iwarp) {
    device.node_type = IBV_NODE_RNIC;
    device.transport_type = IBV_TRANSPORT_IWARP;
  }
  if (link == LinkType::efa) {
    device.node_type = IBV_NODE_UNSPECIFIED;
    device.transport_type = IBV_TRANSPORT_UNSPECIFIED;
    std::snprintf(device.ibdev_path, sizeof device.ibdev_path, "%s/class/infiniband/%s", ibv_get_sysfs_path(),
                  device.name);
  }
}

void adapt_to_link(ibv_device_attr& attributes, LinkType link) {
  if (link == LinkType::iwarp) {
    attributes.device_cap_flags &= ~IBV_DEVICE_RC_RNR_NAK_GEN;
    attributes.max_ah = attributes.max_pkeys = 0;
  }
  if (link == LinkType::efa) {
    // Programs know EFA by Amazon's PCI ids. This model is the first on which libfabric uses RDMA by default.
    attributes.vendor_id = 0x1d0f;
    attributes.vendor_part_id = 0xefa2;
    attributes.device_cap_flags = 0;
    attributes.max_qp_rd_atom = attributes.max_res_rd_atom = attributes.max_qp_init_rd_atom = 0;
  }
}

void adapt_to_link(ibv_port_attr& attributes, const Context& context) {
  if (context.port.is_iwarp()) {
    attributes.link_layer = IBV_LINK_LAYER_ETHERNET;
    attributes.port_cap_flags = IBV_PORT_CM_SUP;
    attributes.pkey_tbl_len = 0;
  }
  if (context.port.is_efa()) {
    attributes.link_layer = IBV_LINK_LAYER_UNSPECIFIED;
    attributes.max_msg_sz = context.traits.limits.max_send_size;
    attributes.lmc = 1;
  }
}

}  // namespace verbcheck::exec
