// Applies the seed's reordering, and records for reports which request overtook each late stage.
#include <fmt/core.h>

#include "files/quantity.hpp"
#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {
namespace {

// What must come after a time does so by this much, since alarms of one time run in no useful order.
constexpr double moment_ns = 1;

std::string_view what_happens(Stage stage) {
  switch (stage) {
    case Stage::fetch: return "reads its source";
    case Stage::deliver: return "arrives";
    case Stage::place: return "is stored";
    case Stage::notify: return "completes its receive";
    case Stage::sample: return "reads the remote memory";
    case Stage::atomic_read: return "reads its word";
    case Stage::atomic_store: return "stores its word";
    case Stage::result: return "stores its result";
    default: return "completes";
  }
}

}  // namespace

bool Nics::is_late(Stage stage, Step step, RequestRef ref) {
  Flight& flight = flight_of(ref);
  double delay = 0;
  if (!flight.asked_delay.has(stage)) {
    flight.asked_delay.add(stage);
    delay = reordering_.delay(request_name(ref), stage);
    if (delay > 0 && world_.chooser.is_explaining()) {
      explain_lateness(request_name(ref).key(ChoiceKind::delay, stage), ref,
                       fmt::format("{} {} late", what_happens(stage), files::format_time(Nanoseconds{delay})),
                       delay);
    }
  }
  double time = world_.now() + delay;
  // Several steps can lead to a completion, and all must wait.
  if (stage == Stage::complete) time = flight.held_until = std::max(flight.held_until, time);
  if (time <= world_.now()) return false;
  at(time, step, ref);
  return true;
}

bool Nics::is_split(Stage stage, Step step, RequestRef ref) {
  constexpr Stages by_lines{Stage::place, Stage::sample, Stage::result};
  Stages& asked = flight_of(ref).asked_split;
  if (!by_lines.has(stage) || asked.has(stage)) return false;
  asked.add(stage);
  const Request& request = queue_of(ref.qp).requests[ref.number];
  const Event event = event_for(stage, ref, request);
  const std::optional<Split> split = reordering_.split(request_name(ref), event, world_.device());
  if (!split) return false;

  if (world_.chooser.is_explaining()) {
    explain_lateness(
        request_name(ref).key(ChoiceKind::split, stage), ref,
        fmt::format("{} in pieces: bytes {} to {} come {} after the others", what_happens(stage),
                    split->late.begin, split->late.end - 1, files::format_time(Nanoseconds{split->pause})),
        split->pause);
  }
  for (const Span bytes : {Span{0, split->late.begin}, Span{split->late.end, event.bytes.end}}) {
    const Event piece{event.kind, event.owner, event.item, bytes};
    if (!bytes.empty() && world_.device().allows(piece)) perform(piece);
  }
  at(world_.now() + split->pause, step, ref);
  return true;
}

// Once one SEND waits for its poll, the device may have the next ones wait too.
void Nics::defer_store(RequestRef ref) {
  const Request* request = pending(ref, Stage::place);
  const auto owner = static_cast<std::uint32_t>(ref.qp);
  const Event deferral{EventKind::defer, owner, ref.number};
  if (request == nullptr || !request->rules.has(Rule::deferrable) || !world_.device().allows(deferral))
    return;
  if (world_.device().allows({EventKind::place, owner, ref.number, *request->unstored.begin()})) {
    if (flight_of(ref).asked_split.has(Stage::place) || !reordering_.defers(request_name(ref))) return;
    if (world_.chooser.is_explaining()) {
      world_.chooser.explain(
          {request_name(ref).key(ChoiceKind::deferred_store, Stage::place),
           describe(ref) + " is stored only when its receive completion is polled",
           {post_of(ref, "posted"),
            {"the receive was posted", queue_of(request->responder).node, request->receive_site}}});
    }
  }
  perform(deferral);
}

// Either completion would end the time in which a second store can come, so both wait for it.
bool Nics::stores_again(RequestRef ref) {
  const Request* request = world_.device().find(ref.qp, ref.number);
  if (request == nullptr || request->repeatable.empty()) return false;
  const double pause = reordering_.pause_before_second_store(request_name(ref));
  if (pause == 0) return false;
  if (world_.chooser.is_explaining()) {
    explain_lateness(request_name(ref).key(ChoiceKind::second_store, Stage::place), ref,
                     "is stored again after " + files::format_time(Nanoseconds{pause}), pause);
  }
  double& held_until = flight_of(ref).held_until;
  held_until = std::max(held_until, world_.now() + pause + moment_ns);
  at(world_.now() + pause, Step::place_again, ref);
  return true;
}

void Nics::explain_lateness(const ChoiceKey& key, RequestRef ref, const std::string& what, double time) {
  late_stages_.push_back({{key, describe(ref) + " " + what, {post_of(ref, "posted")}},
                          ref,
                          flight_of(ref).posted,
                          world_.now() + time});
  world_.chooser.explain(late_stages_.back().cause);
}

// A late stage is overtaken by the first store or receive of a later request. Until then, the report names
// its own completion.
void Nics::note_passing(EventKind kind, RequestRef ref) {
  constexpr Stages seen{Stage::place, Stage::notify, Stage::atomic_store, Stage::result, Stage::complete};
  const Stage stage = stage_of(kind);
  if (!is_stage(kind) || !seen.has(stage)) return;
  std::erase_if(late_stages_, [&](const LateStage& late) {
    if (world_.now() >= late.until) return true;
    const bool is_same_queue = late.ref.qp == ref.qp;
    const bool is_own = is_same_queue && late.ref.number == ref.number;
    const bool is_later = is_same_queue ? ref.number > late.ref.number : flight_of(ref).posted >= late.posted;
    if (stage == Stage::complete ? !is_own : !is_later) return false;
    Cause cause = late.cause;
    if (is_own) {
      cause.message += ", and completes before that";
    } else {
      cause.message += fmt::format(", and {} {} before that", describe(ref), what_happens(stage));
      cause.sites.push_back(post_of(ref, "the request that passed it was posted"));
    }
    world_.chooser.explain(std::move(cause));
    return !is_own;
  });
}

}  // namespace verbcheck::model::fabric
