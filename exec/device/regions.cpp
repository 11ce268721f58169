// Registered memory, and what becomes of it when a process lets go of the pages under a region.
#include <fmt/core.h>

#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"
#include "files/quantity.hpp"
#include "model/fabric/post_costs.hpp"

namespace verbcheck::exec {
namespace {

bool names_key(const model::QueuePair& pair, Key key) {
  for (const model::Request& request : pair.requests) {
    if (request.pending.empty()) continue;
    if (request.work.remote_key == key) return true;
    if (std::ranges::find(request.work.local, key, &Segment::key) != request.work.local.end()) return true;
  }
  return false;
}

// Of the span, which is in a region.
std::vector<model::Span> pages_lost(call::Loss loss, model::Span span, bool is_backed,
                                    const AddressSpace& space) {
  switch (loss) {
    case call::Loss::all: return {span};
    case call::Loss::anonymous: return is_backed ? std::vector<model::Span>() : std::vector{span};
    case call::Loss::absent: return is_backed ? std::vector<model::Span>() : space.absent_pages(span);
    case call::Loss::unmapped:
      return space.is_mapped(span.begin) ? std::vector<model::Span>() : std::vector{span};
  }
  return {};
}

// Calls `visit(key, addresses, span of the message)` for the memory that the event loads or stores.
template <class Visit>
void for_each_access(const model::Event& event, const model::Request& request, Visit visit) {
  using model::EventKind;
  const bool is_whole = is_atomic(request.work.opcode) || event.kind == EventKind::defer;
  const model::Span bytes = is_whole ? model::Span{0, request.size} : event.bytes;
  switch (event.kind) {
    case EventKind::fetch:
    case EventKind::result:
      model::for_each_local(
          request.work.local, bytes, [&](const Segment& own, ByteCount skip, model::Span part) {
            visit(own.key, model::Span{own.at.offset + skip, own.at.offset + skip + part.size()}, part);
            return true;
          });
      break;
    case EventKind::place:
    case EventKind::place_again:
    case EventKind::defer:
    case EventKind::sample:
    case EventKind::atomic_read:
    case EventKind::atomic_store:
      model::for_each_target(request, bytes,
                             [&](const model::Target& target, const model::Extent& extent, model::Span part) {
                               visit(target.key, extent.span, part);
                             });
      break;
    default: break;
  }
}

bool is_freed(model::Span addresses, ShadowMap shadow, const AddressSpace& space) {
  // A block of the heap, a frame that has returned, and a variable that is out of scope.
  constexpr std::array freed_states{std::byte{0xfd}, std::byte{0xf5}, std::byte{0xf8}};
  const std::uint64_t first = addresses.begin >> shadow.scale;
  std::vector<std::byte> states(((addresses.end - 1) >> shadow.scale) - first + 1);
  return space.load(first + shadow.offset, states) == AddressSpace::Outcome::done &&
         std::ranges::find_first_of(states, freed_states) != states.end();
}

}  // namespace

Key VerbsDevice::device_key(Key known) const {
  if ((index_of(known) & window_key_bit) != 0) {
    const auto bound = window_keys_.find(static_cast<std::uint32_t>(known));
    return bound == window_keys_.end() ? Key::invalid : bound->second;
  }
  // The device's own keys for windows are none that a program has been given.
  if (device_.regions().window_of(known) != nullptr) return Key::invalid;
  return index_of(known) < regions_.size() && regions_[index_of(known)].successor != Key::invalid
             ? regions_[index_of(known)].successor
             : known;
}

Key VerbsDevice::enrol(Caller caller, const call::Register& asked) {
  const RegionSpec spec{.at = {buffer_of(caller.context), asked.address},
                        .size = asked.size,
                        .rights = rights_in(asked.access),
                        .relaxed = (asked.access & IBV_ACCESS_RELAXED_ORDERING) != 0,
                        .protection_domain = asked.domain};
  const Key key = device_.register_region(caller.context, spec, false, memory_);
  regions_.resize(std::max(regions_.size(), index_of(key) + 1));
  regions_[index_of(key)].shift = asked.address - asked.iova;
  regions_[index_of(key)].registered_by = caller;
  turn_time_ += model::fabric::registering_time(spec, page_size, costs_);
  return key;
}

void VerbsDevice::withdraw(Caller caller, Key key) {
  if (device_.regions().has_window_on(key))
    throw CallRefused{EBUSY, "a memory window is still bound to the region"};
  // A delivered request keeps the region until it has finished with it. Only those may go on meanwhile.
  while (!device_.deregister(caller.context, key)) finish_delivered(caller.context);
  regions_[index_of(key)].removed_by = caller;
  turn_time_ += costs_.deregistration;
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::Register& asked) {
  auto& pins = contexts_[index_of(caller.context)].pins;
  if (pins.size() >= traits_.limits.max_regions) {
    throw CallRefused{ENOMEM, fmt::format("profile {} allows {} regions", traits_.name, pins.size())};
  }
  // As in the kernel, pages count once for each region that has them.
  ByteCount& pinned = processes_[contexts_[index_of(caller.context)].process].pinned;
  const ByteCount more = whole_pages({asked.address, asked.address + asked.size}).size();
  if (memlock_ && !fits(pinned, more, *memlock_)) {
    throw CallRefused{
        ENOMEM,
        fmt::format("it would pin {} on top of {}, but the limit on locked memory is {}",
                    files::format_size(more), files::format_size(pinned), files::format_size(*memlock_))};
  }
  const Key key = enrol(caller, asked);
  pinned += more;
  pins[key] = {.span = {asked.address, asked.address + asked.size},
               .known_as = key,
               .registered_by = caller,
               .is_backed = memory_.space(caller.context).is_backed(asked.address)};
  contexts_[index_of(caller.context)].pinned_spans.add(pins[key].span, key);
  return {{.value = static_cast<std::uint32_t>(key)}};
}

// The device cannot change a region, so it gets a new one, which programs go on knowing by the old key.
VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::Reregister& asked) {
  const Key old = device_key(key_of(asked.key));
  withdraw(caller, old);
  auto& pins = contexts_[index_of(caller.context)].pins;
  auto pin = pins.extract(old);
  pin.key() = enrol(caller, asked.changed);
  regions_[asked.key].successor = pin.key();
  pins.insert(std::move(pin));
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::Deregister& asked) {
  const Key key = device_key(key_of(asked.key));
  withdraw(caller, key);
  unpin(caller.context, key);
  // The others fail now, before the program can hide that by destroying their queue pairs.
  hasten(caller.context, model::fabric::Haste::all,
         [&](QpId id) { return names_key(device_.qps()[index_of(id)], key); });
  return {};
}

void VerbsDevice::unpin(NodeId context, Key key) {
  const auto pin = contexts_[index_of(context)].pins.extract(key);
  processes_[contexts_[index_of(context)].process].pinned -= whole_pages(pin.mapped().span).size();
  contexts_[index_of(context)].pinned_spans.remove(pin.mapped().span, pin.mapped().known_as);
  if (!pin.mapped().old_pages.empty()) --board().stale_regions;
}

void VerbsDevice::for_each_pin(NodeId context, const call::Pages& pages,
                               const std::function<void(Pin&, model::Span)>& visit) {
  const pid_t process = memory_.space(context).process();
  for (std::size_t other = 0; other < contexts_.size(); ++other) {
    if (memory_.space(id_at<NodeId>(other)).process() != process) continue;
    for (const Key known : contexts_[other].pinned_spans.overlapping({pages.begin, pages.end})) {
      Pin& pin = contexts_[other].pins.at(device_key(known));
      const model::Span shared = pin.span & model::Span{pages.begin, pages.end};
      if (!shared.empty() && index_of(pin.known_as) <= pages.newest_key) visit(pin, shared);
    }
  }
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::CopyPages& asked) {
  for_each_pin(caller.context, asked.pages,
               [&](Pin& pin, model::Span span) { pin.old_pages.copy(span, memory_.space(caller.context)); });
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::ReleasePages& asked) {
  for_each_pin(caller.context, asked.pages, [&](Pin& pin, model::Span span) {
    for (const model::Span lost :
         pages_lost(asked.loss, span, pin.is_backed, memory_.space(caller.context))) {
      if (pin.old_pages.empty()) ++board().stale_regions;
      pin.old_pages.release(lost, caller);
    }
  });
  return {};
}

void VerbsDevice::divert_to_old_pages(const model::Event& event, const model::Request& request,
                                      Caller poster) {
  for_each_access(event, request, [&](Key key, model::Span addresses, model::Span part) {
    Pin* pin = pin_of(key);
    if (pin == nullptr || pin->old_pages.release_of(addresses) == nullptr) return;
    report_old_pages(event, request, poster, *pin, addresses);
    memory_.divert(part, pin->old_pages);
  });
}

// AddressSanitizer keeps a freed block mapped, and sees only what the CPU does with it.
void VerbsDevice::check_not_freed(const model::Event& event, const model::Request& request, Caller poster) {
  for_each_access(event, request, [&](Key key, model::Span addresses, model::Span) {
    const Pin* pin = pin_of(key);
    if (pin == nullptr || (addresses & pin->span) != addresses) return;
    const NodeId owner = pin->registered_by.context;
    const std::optional<ShadowMap>& shadow = contexts_[index_of(owner)].shadow;
    if (!shadow || !is_freed(addresses, *shadow, memory_.space(owner))) return;
    std::string message =
        fmt::format("a {} ({} bytes, wr_id {}) {} memory that is still registered, but has been freed",
                    name_of(request.work.opcode), request.size, request.work.id,
                    reads_memory(event.kind) ? "loads from" : "stores to");
    std::vector<Clue> clues{{"posted", poster}, {"the region was registered", pin->registered_by}};
    if (!allowed_.has(ViolationKind::buffer_in_use))
      throw Caught{ViolationKind::buffer_in_use, std::move(message), std::move(clues)};
    findings_.note(std::move(message), std::move(clues));
  });
}

VerbsDevice::Pin* VerbsDevice::pin_of(Key key) {
  const model::Region* region = device_.regions().find(key);
  if (region == nullptr) return nullptr;
  auto& pins = contexts_[index_of(region->node)].pins;
  const auto found = pins.find(region->window ? region->parent : key);
  return found == pins.end() ? nullptr : &found->second;
}

// A store to addresses that lead nowhere is only noted: programs that are shutting down let that happen, and
// miss nothing by it.
void VerbsDevice::report_old_pages(const model::Event& event, const model::Request& request, Caller poster,
                                   const Pin& pin, model::Span addresses) {
  const OldPages::Release& release = *pin.old_pages.release_of(addresses);
  const bool is_mapped = memory_.space(release.caller.context).is_mapped((release.span & addresses).begin);
  const bool reads = reads_memory(event.kind);
  std::string message = fmt::format(
      "a {} ({} bytes, wr_id {}) {} memory that is still registered, but has been {}: the region keeps the "
      "pages that it was registered on",
      name_of(request.work.opcode), request.size, request.work.id, reads ? "loads from" : "stores to",
      is_mapped ? "given new pages" : "unmapped");
  std::vector<Clue> clues{{"posted", poster},
                          {"the region was registered", pin.registered_by},
                          {"its pages were released", release.caller}};
  if ((reads || is_mapped) && !allowed_.has(ViolationKind::buffer_in_use)) {
    throw Caught{ViolationKind::buffer_in_use, std::move(message), std::move(clues)};
  }
  findings_.note(std::move(message), std::move(clues));
}

}  // namespace verbcheck::exec
