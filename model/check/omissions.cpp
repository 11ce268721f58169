#include "model/check/omissions.hpp"

namespace verbcheck::model {
namespace {

// In terms of all that the threads may do.
struct Usage {
  bool reads_clock = false;
  bool resets_qps = false;
  bool contends = false;  // With an operation that can fail and be tried again.
  bool takes_receives = false;
};

Usage usage_of(const Program& program) {
  Usage usage;
  for (std::size_t i = 0; i < program.layout().threads.size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    const MayAccess& may_access = program.may_access(thread, program.start(thread, nullptr));
    usage.reads_clock |= may_access.reads_clock;
    usage.resets_qps |= may_access.resets_qps;
    usage.contends |= may_access.swaps_words;
    for (const MayAccess::Post& post : may_access.posts) {
      usage.contends |= post.opcode == Opcode::compare_swap;
      usage.takes_receives |= post.may_take_receive;
    }
  }
  return usage;
}

bool is_wide(const Extent& extent) { return extent.span.size() > word_size; }

// The words of a copy are modelled.
bool is_part_of_copy(const Machine& machine, const Event& event) {
  return event.kind == EventKind::drain_store &&
         machine.store_queue(id_at<ThreadId>(event.owner)).stores()[event.item].grain == Grain::word;
}

}  // namespace

bool is_in_wide_race(const Execution& state, const EnabledMoves& enabled, const Event& event) {
  if (event.bytes.empty() && event.kind != EventKind::place_deferred) return false;
  const Machine& machine = state.machine();
  const Machine::Touched own = machine.touched_by(event);
  const bool is_own_wide = std::ranges::any_of(own.extents, is_wide) && !is_part_of_copy(machine, event);
  const auto overlaps = [&](const Extent& other) {
    return std::ranges::any_of(own.extents, [&](const Extent& extent) { return extent.overlaps(other); });
  };
  for (std::size_t i = 0; own.stores && i < enabled.threads().size(); ++i) {
    const Poised& poised = enabled.threads()[i];
    const bool is_own_store = event.kind == EventKind::drain_store && event.owner == i;
    if (is_own_store || poised.readiness < Readiness::spinning) continue;
    if (!is_own_wide && !std::holds_alternative<op::Compare>(poised.operation)) continue;
    for (const Extent& loaded : machine.loaded_by({id_at<ThreadId>(i)}, poised.operation)) {
      if ((is_own_wide || is_wide(loaded)) && overlaps(loaded)) return true;
    }
  }
  return is_own_wide && std::ranges::any_of(enabled.events(), [&](const Event& other) {
           if (other.kind == event.kind && other.owner == event.owner && other.item == event.item)
             return false;
           const Machine::Touched touched = machine.touched_by(other);
           return (own.stores || touched.stores) && std::ranges::any_of(touched.extents, overlaps);
         });
}

std::vector<std::string> omissions_touched(const Program& program, const DeviceTraits& device,
                                           bool has_wide_race) {
  const Usage usage = usage_of(program);
  Features features;
  for (const FeatureUse& use : program.layout().features) features.add(use.feature);
  const std::pair<bool, const char*> table[] = {
      {has_wide_race, "tearing inside a 64-byte line"},
      {features.has(Feature::weak_cpu), "Arm's rarest reorderings"},
      {features.has(Feature::gpu_memory), "the GPU's caches"},
      {usage.resets_qps, "sequence numbers after a reset"},
      {features.has(Feature::ud), "duplicated datagrams"},
      {usage.takes_receives && device.habits.times_out_without_receive,
       "a timeout while a message waits for its receive"},
      {usage.reads_clock && !program.takes_any_reply(), "clock readings between those that the search tries"},
      {usage.contends, "starvation"},
  };
  std::vector<std::string> touched;
  for (const auto& [is_touched, words] : table) {
    if (is_touched) touched.emplace_back(words);
  }
  return touched;
}

}  // namespace verbcheck::model
