// Memory windows. The device model has a new key for each bind, where programs choose a key's low byte.
#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

constexpr unsigned tag_width = std::bit_width(window_tag_bits);
constexpr std::size_t most_windows = ~window_key_bit >> tag_width;

WindowId window_of(std::uint32_t known) { return id_at<WindowId>((known & ~window_key_bit) >> tag_width); }

}  // namespace

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::AllocateWindow& asked) {
  const WindowId id = device_.allocate_window(caller.context, asked.spec);
  if (index_of(id) >= most_windows) throw CallRefused{ENOMEM, "the device has no more keys for windows"};
  turn_time_ += costs_.registration;
  return {{.value = window_key_bit | static_cast<std::uint32_t>(id) << tag_width}};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::FreeWindow& asked) {
  while (!device_.free_window(caller.context, window_of(asked.key))) finish_delivered(caller.context);
  turn_time_ += costs_.deregistration;
  return {};
}

// A window that is not the poster's gets a key that makes the bind fail.
void VerbsDevice::address_binding(SendRequest& request, const record::Send& send, NodeId context) {
  const record::Binding& binding = send.binding;
  const Key parent = device_key(key_of(binding.region_key));
  const ByteCount shift = index_of(parent) < regions_.size() ? regions_[index_of(parent)].shift : 0;
  const std::uint64_t address = send.remote_address + shift;
  request.rights = rights_in(binding.access) - Rights{Right::local_write, Right::bind};
  request.local.clear();
  if (binding.size != 0) request.local.push_back({{buffer_of(context), address}, binding.size, parent});

  const model::Window* window = device_.regions().find(window_of(send.remote_key));
  request.remote_key = Key::invalid;
  if (window == nullptr || window->node != context) return;
  request.remote_key = window_keys_[send.remote_key] =
      device_.next_window_key(context, window_of(send.remote_key));
  regions_.resize(std::max(regions_.size(), index_of(request.remote_key) + 1));
  regions_[index_of(request.remote_key)] = {
      .shift = (binding.access & IBV_ACCESS_ZERO_BASED) != 0 ? address : shift,
      .registered_by = {context, send.site},
      .window_key = send.remote_key};
}

}  // namespace verbcheck::exec
