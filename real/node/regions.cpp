// Registration. A Key stands for one region on each NIC of the node, with their local and remote keys.
#include <fmt/core.h>

#include "files/quantity.hpp"
#include "real/node/node.hpp"
#include "transport/support.hpp"

namespace verbcheck::real {
namespace {

unsigned access_flags(const RegionSpec& spec, const DeviceTraits& profile) {
  unsigned flags = 0;
  if (spec.rights.has(Right::local_write)) flags |= IBV_ACCESS_LOCAL_WRITE;
  if (spec.rights.has(Right::remote_write)) flags |= IBV_ACCESS_REMOTE_WRITE;
  if (spec.rights.has(Right::remote_read)) flags |= IBV_ACCESS_REMOTE_READ;
  if (spec.rights.has(Right::remote_atomic)) flags |= IBV_ACCESS_REMOTE_ATOMIC;
  // A device that lacks it ignores this flag.
  if (spec.relaxed || !profile.guarantees.has(Guarantee::write_order)) flags |= IBV_ACCESS_RELAXED_ORDERING;
  return flags;
}

}  // namespace

Key Node::register_region(const op::Register& request) {
  const RegionSpec& spec = request.spec;
  if (const auto reason =
          shortage(layout_.nodes[index_of(id_)], regions_.size(), pinned_ + pinned_by(spec), profile_)) {
    if (request.may_fail) return Key{};
    throw Violation(ViolationKind::resource_exhausted, *reason);
  }
  refuse_if(refusal(spec));
  std::byte* start = memory_.locate(spec.at, spec.size);

  // Nodes take turns in the range of keys, so that they need not agree on one.
  const std::uint64_t number = 1 + keys_given_++ * layout_.nodes.size() + index_of(id_);
  if (number >= index_of(Key::invalid)) throw EnvironmentError("the run has used up all keys");
  msg::Region note{id_at<Key>(number), id_, spec.at.buffer, request.make_current};
  Region region{spec};
  for (Nic& nic : nics_) {
    // Devices refuse an empty region, and no request could use one.
    if (spec.size == 0) break;
    ibv_pd* pd = nic.domain(spec.protection_domain).pd.get();
    unsigned flags = access_flags(spec, profile_);
    if (!nic.traits().features.has(Feature::atomics)) flags &= ~unsigned{IBV_ACCESS_REMOTE_ATOMIC};
    ibv_mr* handle = ibv_reg_mr_iova2(pd, start, spec.size, reinterpret_cast<std::uintptr_t>(start),
                                      nic.port().usable_access(flags));
    if (const int error = errno; handle == nullptr) {
      fail_to(fmt::format("register {} of {}", files::format_size(spec.size),
                          layout_.buffers[index_of(spec.at.buffer)].name),
              error);
    }
    region.handles.emplace_back(handle);
    note.local_keys.push_back(handle->lkey);
    note.remote_keys.push_back(handle->rkey);
  }
  pinned_ += pinned_by(spec);
  regions_.emplace(note.key, std::move(region));
  directory_.publish(note);
  return note.key;
}

void Node::deregister(const op::Deregister& request) {
  const auto remove = [&](auto region) {
    pinned_ -= pinned_by(region->second.spec);
    return regions_.erase(region);
  };
  if (request.key != Key::current) {
    const auto region = regions_.find(request.key);
    require_valid(region != regions_.end(), "no region of this node has that key");
    remove(region);
    return;
  }
  for (auto region = regions_.begin(); region != regions_.end();) {
    region = region->second.spec.at.buffer == request.buffer ? remove(region) : std::next(region);
  }
}

}  // namespace verbcheck::real
