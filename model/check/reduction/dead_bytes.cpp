#include "model/check/reduction/dead_bytes.hpp"

namespace verbcheck::model {
namespace {

// Only a delivery can be put off for ever, so unless the request fails, no execution ends before its result
// is stored. None of that has been stored yet.
bool is_sure_of_result(const Request& request) {
  return request.pending.has(Stage::result) && request.is_delivered() &&
         !request.earlier.has(Stage::deliver) && request.unstored.contains({0, request.size});
}

}  // namespace

void DeadBytes::forget(Execution& state) {
  // A thread on Arm can load the old bytes after they have been overwritten.
  if (state.machine().has_weak_threads()) return;
  const std::vector<QueuePair>& pairs = state.device().qps();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].state != QpState::ready || !pairs[i].all_pending().has(Stage::result)) continue;
    const Ring<Request>& requests = pairs[i].requests;
    for (std::uint64_t number = requests.first_number(); number < requests.next_number(); ++number) {
      const Request& request = requests[number];
      if (!is_sure_of_result(request) || !find_sinks(state, pairs[i], request)) continue;
      if (!is_unread_until(state, {EventKind::result, resource(i), number, {0, request.size}}, request))
        continue;
      for (const Extent& sink : sinks_) state.forget(sink);
    }
  }
}

// False if there is nothing to forget, or the result may not go where the request says, or not at once.
bool DeadBytes::find_sinks(const Execution& state, const QueuePair& pair, const Request& request) {
  const Claim claim{pair.node, pair.spec.protection_domain, state.device().rights_for_results()};
  sinks_.clear();
  for (const Segment& segment : request.work.local) {
    const Region* region = state.device().regions().grant(segment, claim);
    if (region == nullptr || is_behind_gpu_queue(state.machine(), segment.at.buffer)) return false;
    sinks_.push_back(region->extent(segment.at.offset, segment.size));
  }
  return std::any_of(sinks_.begin(), sinks_.end(), [&](const Extent& sink) {
    return state.machine().memory().bytes(sink.pages).first_unlike(sink.span, 0).has_value();
  });
}

bool DeadBytes::is_unread_until(const Execution& state, const Event& result, const Request& request) {
  enabled_.read(state, true);
  footprint_.clear();
  changes_.clear();
  footprint_.add({{Use::cancel}, result.owner, only(result.item)});
  for (const Segment& sink : request.work.local) {
    footprint_.add({{Use::read, Use::remove_key}, resource(sink.at.buffer), span_of(sink)});
    // A thread that spins on the present value might not on another, so its loads must count.
    changes_.push_back({sink.at.buffer, span_of(sink)});
  }
  const Move move = result;
  return analysis_.is_free_of(footprint_, state, enabled_, {{&move, 1}}, changes_);
}

}  // namespace verbcheck::model
