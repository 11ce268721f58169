// Memory windows: keys that a request binds to a part of a region, and that a request takes away again.
#include "model/device/device.hpp"
#include "transport/support.hpp"

namespace verbcheck::model {

WindowId Device::allocate_window(NodeId node, const WindowSpec& spec) {
  refuse_if(refusal(spec, *traits_));
  return regions_.add_window({spec, node});
}

const Window& Device::own_window(NodeId node, WindowId id) const {
  const Window* window = regions_.find(id);
  if (window == nullptr || window->node != node)
    throw Violation(ViolationKind::invalid_request, "this node has no such memory window, or has freed it");
  return *window;
}

Key Device::next_window_key(NodeId node, WindowId id) {
  own_window(node, id);
  return regions_.reserve(id);
}

bool Device::is_in_use(WindowId id) const {
  const Window* window = regions_.find(id);
  return window != nullptr && regions_.find(window->key) != nullptr && is_in_use(window->key);
}

bool Device::free_window(NodeId node, WindowId id) {
  const Key key = own_window(node, id).key;
  if (is_in_use(id)) return false;
  forbid_repeats(key);
  regions_.remove_window(id);
  return true;
}

// As a deregistration does, it waits for the requests that the old key has let in.
bool Device::may_rekey(const Request& request) const {
  const Region* key = regions_.find(request.work.remote_key);
  return key == nullptr || !key->window || !is_in_use(*key->window);
}

std::optional<std::string> Device::bind_refusal(const QueuePair& pair, const SendRequest& work) const {
  const Window* window = regions_.window_of(work.remote_key);
  if (window == nullptr || window->node != pair.node)
    return "the window has been freed, or is not of this node";
  if (window->spec.protection_domain != pair.spec.protection_domain)
    return "the window is in another protection domain";
  if (window->spec.type == WindowType::type_2) {
    if (regions_.is_live(window->key))
      return "a window of type 2 must be invalidated before it is bound again";
    if (total_size(work.local) == 0) return "a window of type 2 cannot be bound to an empty range";
  }
  if (total_size(work.local) == 0) return std::nullopt;
  Claim claim{pair.node, pair.spec.protection_domain, {Right::bind}};
  claim.rights.set(Right::local_write, work.rights.meets({Right::remote_write, Right::remote_atomic}));
  if (regions_.grant(work.local.front(), claim) != nullptr) return std::nullopt;
  return regions_.denial(work.local.front(), claim);
}

// Invalidating a key again is no error, as long as the window has not been bound since.
std::optional<std::string> Device::invalidation_refusal(const QueuePair& pair, Key key) const {
  const Window* window = regions_.window_of(key);
  if (window == nullptr || window->node != pair.node || window->key != key)
    return "no window has the key to invalidate";
  if (window->spec.type != WindowType::type_2) return "only a window of type 2 can be invalidated";
  if (window->spec.protection_domain != pair.spec.protection_domain)
    return "the window is in another protection domain";
  const Region& bound = *regions_.find(key);
  if (bound.live && bound.only_through != id_at<QpId>(&pair - qps_.data()))
    return "the window was bound through another queue pair";
  return std::nullopt;
}

void Device::rekey(const Handle& at) {
  const SendRequest& work = at.request.work;
  const Key key = work.remote_key;
  const bool binds = work.opcode == Opcode::bind;
  if (const auto reason = binds ? bind_refusal(at.pair, work) : invalidation_refusal(at.pair, key)) {
    object_to(at.request, Status::mw_bind_err, *reason);
    return fail(at, Status::mw_bind_err);
  }
  const Window& window = *regions_.window_of(key);
  forbid_repeats(window.key);
  if (!binds) {
    if (regions_.is_live(key)) regions_.remove(key);
  } else if (total_size(work.local) == 0) {
    regions_.bind(key, *regions_.find(key));
  } else {
    const Segment& range = work.local.front();
    Region opened = *regions_.find(range.key);
    opened.spec.at = range.at;
    opened.spec.size = range.size;
    opened.spec.rights = work.rights;
    opened.window = regions_.find(key)->window;
    opened.parent = range.key;
    if (window.spec.type == WindowType::type_2) opened.only_through = at.id;
    regions_.bind(key, opened);
  }
  finish(at, {Stage::deliver, Stage::rekey});
}

}  // namespace verbcheck::model
