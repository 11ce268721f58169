// Carries out the seed's disorder, and says for a report what each delay let pass.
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

bool Nics::is_late(Stage stage, Step step, Ticket ticket) {
  Flight& flight = flight_of(ticket);
  double delay = 0;
  if (!flight.asked_delay.has(stage)) {
    flight.asked_delay.add(stage);
    delay = disorder_.delay(request_name(ticket), stage);
    if (delay > 0 && world_.chooser.is_explaining()) {
      explain_lag(request_name(ticket).key(ChoiceKind::delay, stage), ticket,
                  fmt::format("{} {} late", what_happens(stage), files::format_time(Nanoseconds{delay})),
                  delay);
    }
  }
  double time = world_.now() + delay;
  // Several steps can lead to a completion, and all must wait.
  if (stage == Stage::complete) time = flight.held_until = std::max(flight.held_until, time);
  if (time <= world_.now()) return false;
  at(time, step, ticket);
  return true;
}

bool Nics::is_split(const Event& event, Step step) {
  constexpr Stages by_lines{Stage::place, Stage::sample, Stage::result};
  const Stage stage = stage_of(event.kind);
  const Ticket ticket{id_at<QpId>(event.owner), event.item};
  Stages& asked = flight_of(ticket).asked_split;
  if (!by_lines.has(stage) || asked.has(stage)) return false;
  asked.add(stage);
  const std::optional<Split> split = disorder_.split(request_name(ticket), event, world_.device());
  if (!split) return false;

  const QpId responder = queue_of(ticket.qp).requests[ticket.number].responder;
  if (world_.chooser.is_explaining()) {
    explain_lag(
        request_name(ticket).key(ChoiceKind::split, stage), ticket,
        fmt::format("{} in pieces: bytes {} to {} come {} after the others", what_happens(stage),
                    split->late.begin, split->late.end - 1, files::format_time(Nanoseconds{split->pause})),
        split->pause);
  }
  for (const Span bytes : {Span{0, split->late.begin}, Span{split->late.end, event.bytes.end}}) {
    const Event piece{event.kind, event.owner, event.item, bytes};
    if (!bytes.empty() && world_.device().allows(piece)) perform(piece, responder);
  }
  at(world_.now() + split->pause, step, ticket);
  return true;
}

// Once one SEND waits for its poll, the device may have the next ones wait too.
void Nics::defer_store(Ticket ticket) {
  const Request* request = pending(ticket, Stage::place);
  const auto owner = static_cast<std::uint32_t>(ticket.qp);
  const Event deferral{EventKind::defer, owner, ticket.number};
  if (request == nullptr || !request->rules.has(Rule::deferrable) || !world_.device().allows(deferral))
    return;
  if (world_.device().allows({EventKind::place, owner, ticket.number, *request->unstored.begin()})) {
    if (flight_of(ticket).asked_split.has(Stage::place) || !disorder_.defers(request_name(ticket))) return;
    if (world_.chooser.is_explaining()) {
      world_.chooser.explain(
          {request_name(ticket).key(ChoiceKind::deferred_store, Stage::place),
           describe(ticket) + " is stored only when its receive completion is polled",
           {post_of(ticket, "posted"),
            {"the receive was posted", queue_of(request->responder).node, request->receive_site}}});
    }
  }
  has_deferred_stores_ = true;
  perform(deferral, request->responder);
}

// Either completion would end the time in which a second store can come, so both wait for it.
bool Nics::stores_again(Ticket ticket) {
  const Request* request = world_.device().find(ticket.qp, ticket.number);
  if (request == nullptr || request->repeatable.empty()) return false;
  const double pause = disorder_.pause_before_second_store(request_name(ticket));
  if (pause == 0) return false;
  if (world_.chooser.is_explaining()) {
    explain_lag(request_name(ticket).key(ChoiceKind::second_store, Stage::place), ticket,
                "is stored again after " + files::format_time(Nanoseconds{pause}), pause);
  }
  double& held_until = flight_of(ticket).held_until;
  held_until = std::max(held_until, world_.now() + pause + moment_ns);
  at(world_.now() + pause, Step::place_again, ticket);
  return true;
}

void Nics::explain_lag(const ChoiceKey& key, Ticket ticket, const std::string& what, double time) {
  lags_.push_back({{key, describe(ticket) + " " + what, {post_of(ticket, "posted")}},
                   ticket,
                   flight_of(ticket).posted,
                   world_.now() + time});
  world_.chooser.explain(lags_.back().cause);
}

// A lag is passed by the first store or receive of a later request. Until then, its own completion counts.
void Nics::note_passing(const Event& event) {
  constexpr Stages seen{Stage::place, Stage::notify, Stage::atomic_store, Stage::result, Stage::complete};
  if (!is_stage(event.kind) || !seen.has(stage_of(event.kind))) return;
  const Ticket ticket{id_at<QpId>(event.owner), event.item};
  const Stage stage = stage_of(event.kind);
  std::erase_if(lags_, [&](const Lag& lag) {
    if (world_.now() >= lag.until) return true;
    const bool is_same_queue = lag.ticket.qp == ticket.qp;
    const bool is_own = is_same_queue && lag.ticket.number == ticket.number;
    const bool is_later =
        is_same_queue ? ticket.number > lag.ticket.number : flight_of(ticket).posted >= lag.posted;
    if (stage == Stage::complete ? !is_own : !is_later) return false;
    Cause cause = lag.cause;
    if (is_own) {
      cause.message += ", and completes before that";
    } else {
      cause.message += fmt::format(", and {} {} before that", describe(ticket), what_happens(stage));
      cause.sites.push_back(post_of(ticket, "the request that passed it was posted"));
    }
    world_.chooser.explain(std::move(cause));
    return !is_own;
  });
}

}  // namespace verbcheck::model::fabric
