#include "real/device/nic.hpp"

namespace verbcheck::real {

Nic::Nic(Port port)
    : port_(std::move(port)), traits_(queried_traits(port_)), context_(open_device(port_.device)) {
  make_nonblocking(context_->async_fd);
}

const Domain& Nic::domain(std::uint32_t number) {
  Domain& domain = domains_[number];
  if (domain.scratch_region) return domain;
  domain.pd.reset(made(ibv_alloc_pd(context()), "allocate a protection domain"));
  unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ;
  if (traits_.habits.reads_need_remote_write) access |= IBV_ACCESS_REMOTE_WRITE;
  domain.scratch_region.reset(
      made(ibv_reg_mr(domain.pd.get(), domain.scratch.data(), word_size, port_.usable_access(access)),
           "register memory"));
  return domain;
}

ConnectionManager& Nic::connection_manager() {
  if (!connection_manager_) connection_manager_ = std::make_unique<ConnectionManager>(port_);
  return *connection_manager_;
}

void Nic::poll_connections() {
  if (connection_manager_) connection_manager_->poll();
}

}  // namespace verbcheck::real
