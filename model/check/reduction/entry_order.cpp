#include "model/check/reduction/entry_order.hpp"

namespace verbcheck::model {
namespace {

constexpr std::size_t longest_handler = 24;
constexpr std::size_t most_twin_steps = 2048;

std::optional<CqId> cq_of(const Device& device, const Event& event) {
  if (event.kind == EventKind::flush_receive) return device.qps()[event.owner].spec.recv_cq;
  if (event.kind == EventKind::complete) return device.qps()[event.owner].spec.send_cq;
  if (event.kind != EventKind::notify) return std::nullopt;
  return device.qps()[index_of(device.find(id_at<QpId>(event.owner), event.item)->responder)].spec.recv_cq;
}

bool includes(const Coverage& all, const Coverage& some) {
  return std::ranges::equal(all, some, std::greater_equal());
}

}  // namespace

bool EntryOrder::can_go_first(const Execution& state, const EnabledMoves& enabled, const Event& event,
                              Budget budget, Schedule& handler) {
  state_ = &state;
  if (!find_poller(enabled, event)) return false;
  const Move move = event;
  if (analysis_.find_conflict(state, enabled, {.moves = {&move, 1}, .reordered_cq = cq_}, budget))
    return false;

  steps_left_ = most_twin_steps;
  visited_.clear();
  other_steps_.clear();
  other_positions_.clear();
  tried_values_.clear();
  idle_sites_.assign(state.program().site_count(), 0);
  try {
    if (!waits_for_entry(state.state(poller_), &idle_sites_) || !run_handler(event, handler)) return false;
    const Twins start{state.state(poller_), copy_->state(poller_), idle_sites_,
                      Coverage(idle_sites_.size(), 1)};
    return commutes_at_poll(start, 0) && is_handler_persistent(event, handler, budget);
  } catch (const std::runtime_error&) {
    return false;  // A violation or bad input, which the search meets by itself if it can be reached.
  }
}

bool EntryOrder::find_poller(const EnabledMoves& enabled, const Event& event) {
  const std::optional<CqId> cq = cq_of(state_->device(), event);
  if (!cq || !state_->device().exists(*cq) || !state_->program().takes_any_reply()) return false;
  const CompletionQueue& queue = state_->device().cq(*cq);
  if (!queue.entries.empty() || queue.arming != Arming::none) return false;
  const auto poller = std::ranges::find_if(enabled.threads(), [&](const Poised& poised) {
    const auto* poll =
        poised.readiness != Readiness::stopped ? std::get_if<op::Poll>(&poised.operation) : nullptr;
    return poll != nullptr && poll->cq == cq;
  });
  if (poller == enabled.threads().end()) return false;
  cq_ = *cq;
  poller_ = id_at<ThreadId>(static_cast<std::size_t>(poller - enabled.threads().begin()));
  return !state_->machine().is_weak(poller_) && state_->machine().store_queue(poller_).empty();
}

// ---- The handler of the tested entry

// The bytes that the poll copies may leave the store queue here only where the handler has to wait for that.
bool EntryOrder::run_handler(const Event& event, Schedule& handler) {
  copy_ = *state_;
  copy_->happen(event);
  if (copy_->device().cq(cq_).entries.empty()) return false;
  own_steps_.clear();
  handler.clear();
  const Machine& machine = copy_->machine();
  while (copy_->is_running(poller_) && handler.size() < longest_handler) {
    copy_->next(poller_, operation_);
    if (!handler.empty() && !is_simple(copy_->state(poller_), operation_)) break;
    if (machine.waits_for_stores(poller_, operation_)) {
      drains_.clear();
      machine.list_drains(poller_, drains_);
      handler.emplace_back(drains_.at(0));
      copy_->happen(drains_.front());
      continue;
    }
    const auto* compare = std::get_if<op::Compare>(&operation_);
    const ThreadStep step{poller_, compare != nullptr && compare->size > rest_of_line(compare->at.offset)};
    handler.emplace_back(step);
    own_steps_.push_back({operation_, copy_->step(step, operation_)});
  }
  return machine.store_queue(poller_).empty();
}

// It waits for nothing but the thread's own stores, queues no store, and is refused only by a violation.
bool EntryOrder::is_simple(const ThreadState& state, const Operation& operation) const {
  return std::visit(Overloaded{
                        [&](const op::PostSend& post) {
                          return !post.may_fail && !state_->program().publishes_time(poller_, state);
                        },
                        [&](const op::PostReceive& post) {
                          return !post.may_fail && !state_->program().publishes_time(poller_, state);
                        },
                        []<class T>(const T&) { return is_any_of<T, op::Load, op::Compare, op::Compute>; },
                    },
                    operation);
}

// It is at a poll of the CQ, and stays there for as long as that is empty.
bool EntryOrder::waits_for_entry(const ThreadState& state, Coverage* sites) const {
  if (state.ended()) return false;
  Operation operation;
  state_->program().next(poller_, state, operation);
  const auto* poll = std::get_if<op::Poll>(&operation);
  if (poll == nullptr || poll->cq != cq_) return false;
  if (poll->wait) return true;
  ThreadState again = state;
  state_->program().resume(poller_, again, {}, sites);
  return again == state;
}

// From another poll. False unless the thread asks for the same operations there.
bool EntryOrder::repeat_handler(ThreadState& state, Coverage& sites) {
  const Program& program = state_->program();
  program.resume(poller_, state, own_steps_.front().reply, &sites);
  for (const Step& step : std::span(own_steps_).subspan(1)) {
    if (state.ended()) return false;
    program.next(poller_, state, operation_);
    if (operation_ != step.operation || !is_simple(state, operation_)) return false;
    program.resume(poller_, state, step.reply, &sites);
  }
  return true;
}

// ---- The handlers of the entries that could overtake it

// No site may be lost either, or it would be reported as never reached.
bool EntryOrder::commutes_at_poll(const Twins& twins, std::uint64_t taken) {
  ThreadState handled = twins.after;
  Coverage own_sites = idle_sites_;
  if (!repeat_handler(handled, own_sites) || handled != twins.before) return false;
  if (!includes(twins.before_sites, twins.after_sites) || !includes(twins.before_sites, own_sites))
    return false;
  const auto is_same = [&](const auto& known) { return known.first == taken && known.second == twins.after; };
  if (std::ranges::any_of(visited_, is_same)) return true;
  visited_.emplace_back(taken, twins.after);

  const std::vector<PossibleEntry>& entries = analysis_.future().entries();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const PossibleEntry& entry = entries[i];
    const std::uint64_t bit = std::uint64_t{1} << i;
    if (entry.cq != cq_ || (taken & (bit | entry.after)) != entry.after) continue;
    if (entry.may_repeat || !waits_for_entry(twins.before, nullptr)) return false;
    if (!commutes_after({twins.after, twins.before, idle_sites_, own_sites},
                        {.value = 1, .completion = entry.completion}, {taken | bit, i, 0}))
      return false;
  }
  return true;
}

// The twins get the same reply, and must then ask for the same operations up to the next poll.
bool EntryOrder::commutes_after(Twins twins, const Reply& reply, Position position) {
  if (steps_left_ == 0 || ++position.step > longest_handler) return false;
  --steps_left_;
  const Program& program = state_->program();
  program.resume(poller_, twins.after, reply, &twins.after_sites);
  program.resume(poller_, twins.before, reply, &twins.before_sites);
  if (twins.after.ended()) return false;
  Operation operation;
  program.next(poller_, twins.after, operation);
  if (std::holds_alternative<op::Poll>(operation))
    return waits_for_entry(twins.after, &twins.after_sites) && commutes_at_poll(twins, position.taken);

  if (twins.before.ended()) return false;
  program.next(poller_, twins.before, operation_);
  if (const auto* failure = std::get_if<op::Fail>(&operation)) {
    const auto* twin = std::get_if<op::Fail>(&operation_);
    return twin != nullptr && twin->kind == failure->kind;
  }
  InlineList<Reply, 2> replies;
  if (operation != operation_ || !is_simple(twins.after, operation) || !is_simple(twins.before, operation) ||
      !list_replies(operation, replies))
    return false;
  note_other_step(operation, position);
  return std::ranges::all_of(replies,
                             [&](const Reply& next) { return commutes_after(twins, next, position); });
}

bool EntryOrder::list_replies(const Operation& operation, InlineList<Reply, 2>& replies) {
  if (const auto* compare = std::get_if<op::Compare>(&operation)) {
    replies = {{.value = 0, .bytes_done = compare->size}, {.value = 1, .bytes_done = compare->size}};
    return true;
  }
  const auto* load = std::get_if<op::Load>(&operation);
  if (load == nullptr) {
    replies.push_back({.value = std::holds_alternative<op::Compute>(operation) ? 0 : 1});
    return true;
  }
  const Machine& machine = state_->machine();
  const std::optional<Extent> extent = machine.reach(load->at, load->size, false);
  if (!extent) return false;
  values_.assign(1,
                 {static_cast<std::uint64_t>(machine.cpu(poller_).load(machine.memory(), *extent, 0).value)});
  if (!analysis_.future().list_values(*extent, poller_, values_)) return false;
  for (const PossibleValue& possible : values_) {
    const Reply reply{.value = static_cast<std::int64_t>(possible.value), .bytes_done = extent->span.size()};
    if (std::ranges::count(replies, reply) == 0) replies.push_back(reply);
    const std::pair tried{*extent, possible.value};
    if (std::ranges::count(tried_values_, tried) == 0) tried_values_.push_back(tried);
  }
  return true;
}

// An execution makes each step of each entry's handler once, however many orders lead to it.
void EntryOrder::note_other_step(const Operation& operation, Position position) {
  for (std::size_t i = 0; i < other_steps_.size(); ++i) {
    const Position& known = other_positions_[i];
    if (known.entry == position.entry && known.step == position.step && other_steps_[i] == operation) return;
  }
  other_steps_.push_back(operation);
  other_positions_.push_back(position);
}

// ---- The rest of the system

// Each move of the handler must be a persistent set, with the other handlers counted among what can come
// first.
bool EntryOrder::is_handler_persistent(const Event& event, const Schedule& handler, Budget budget) {
  copy_ = *state_;
  copy_->happen(event);
  for (const Move& move : handler) {
    const auto* drain = std::get_if<Event>(&move);
    const bool has_lines = drain != nullptr ? copy_->machine().first_line(*drain) != *drain
                                            : std::get<ThreadStep>(move).all_lines;
    const Held held{.moves = {&move, 1}, .as_one = has_lines, .besides = other_steps_, .besides_by = poller_};
    copy_enabled_.read(*copy_, true);
    if (analysis_.find_conflict(*copy_, copy_enabled_, held, budget)) return false;
    if (&move == &handler.front() && !were_all_values_tried()) return false;
    copy_enabled_.apply(*copy_, move, nullptr);
  }
  return true;
}

// The other handlers can run after the event too, and so see stores that come only after it.
bool EntryOrder::were_all_values_tried() {
  return std::ranges::all_of(tried_values_, [&](const auto& tried) {
    values_.clear();
    return analysis_.future().list_values(tried.first, poller_, values_) &&
           std::ranges::all_of(values_, [&](const PossibleValue& possible) {
             return std::ranges::count(tried_values_, std::pair{tried.first, possible.value}) != 0;
           });
  });
}

}  // namespace verbcheck::model
