// Stages that happen ahead of their time. The request's own steps later find them done.
#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {

std::vector<QpId> Nics::occupied() const {
  const auto& occupied = world_.device().occupied();
  return {occupied.begin(), occupied.end()};
}

bool Nics::hasten(QpId qp, Haste haste) {
  const Ring<Request>& requests = queue_of(qp).requests;
  const auto has_left = [](const Request& request) {
    return !request.is_delivered() && !request.pending.has(Stage::complete);
  };
  std::uint64_t end = requests.next_number();
  while (haste == Haste::departed && end > requests.first_number() && !has_left(requests[end - 1])) --end;
  if (end == requests.first_number()) return false;

  bool has_progressed = false;
  // A late atomic could keep a request from finishing, whose own steps would then skip what is left of it.
  for (const OpenAtomic& open : open_atomics_) {
    const Request* atomic = pending(open.holder, Stage::atomic_store);
    if (atomic == nullptr) continue;
    perform_now({EventKind::atomic_store, static_cast<std::uint32_t>(open.holder.qp), open.holder.number},
                *atomic);
    has_progressed = true;
  }
  for (std::uint64_t number = requests.first_number(); number < end; ++number) {
    if (!requests.holds(number)) continue;
    const Request& request = requests[number];
    if (haste == Haste::delivered && !request.is_delivered()) continue;
    if (haste == Haste::departed && request.pending.has(Stage::complete)) continue;
    has_progressed |= hasten({qp, number}, haste == Haste::departed || haste == Haste::all_or_give_up);
  }
  return has_progressed;
}

bool Nics::hasten(RequestRef ref, bool may_give_up) {
  std::vector<Event> events;
  for (bool has_progressed = false;; has_progressed = true) {
    const Request* request = world_.device().find(ref.qp, ref.number);
    if (request == nullptr) return has_progressed;
    // A request cannot be finished over a link that is down.
    const bool is_cut = !may_give_up && is_cut_off(ref.qp, request->responder);
    events.clear();
    world_.device().list_events(ref.qp, ref.number, events);
    const auto next = std::ranges::find_if(events, [&](const Event& event) {
      if (event.kind == EventKind::give_up) return may_give_up;
      if (is_cut && (event.kind == EventKind::deliver || event.kind == EventKind::complete)) return false;
      return is_stage(event.kind) || event.kind == EventKind::defer;
    });
    if (next == events.end()) return has_progressed;
    // Only `defer` is listed for a small SEND, but only the seed is to choose it.
    const bool may_place = next->kind == EventKind::defer;
    const Event placement{EventKind::place, next->owner, next->item,
                          may_place ? *request->unstored.begin() : Span{}};
    perform_now(may_place && world_.device().allows(placement) ? placement : *next, *request);
  }
}

}  // namespace verbcheck::model::fabric
