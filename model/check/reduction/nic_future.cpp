// How far each request can get.
#include "model/check/reduction/nic_future.hpp"

#include <utility>

namespace verbcheck::model {
namespace {

// Each comes after all that it needs.
constexpr Stage stage_order[] = {Stage::fence,        Stage::fetch,  Stage::refetch,  Stage::deliver,
                                 Stage::place,        Stage::notify, Stage::sample,   Stage::atomic_read,
                                 Stage::atomic_store, Stage::result, Stage::complete, Stage::failure};

constexpr Stages requester_stages{Stage::fetch,  Stage::refetch, Stage::deliver,
                                  Stage::sample, Stage::result,  Stage::complete};

const Held nothing_held;

}  // namespace

void NicFuture::start(const Execution& state, const EnabledMoves& enabled, const Held& held, Future& future) {
  state_ = &state;
  device_ = &state.device();
  held_ = &held;
  future_ = &future;
  harmless_ = harmless_fetch(*device_, held);
  errors_are_allowed_ = device_->allowed().has(ViolationKind::completion_error);
  ports_may_flap_ = device_->may_have(Fault::port_flap) || device_->is_any_port_down();
  may_be_relaxed_ = device_->regions().any_relaxed();

  qps_.clear();
  std::size_t request_count = 0;
  for (const QueuePair& pair : device_->qps()) {
    qps_.push_back({.first_entered = request_count, .peer = pair.peer});
    request_count += pair.requests.size();
  }
  entered_.assign(request_count, {});
  foreseen_count_ = 0;
  next_ordinals_.assign(state.thread_count(), 0);
  rekeyed_.clear();
  behind_gpu_queues_.clear();
  note_held_locks();
  find_supplies();

  for (const Event& event : enabled.events()) {
    if (event.kind == EventKind::place_again) future.note({Use::place_again, event.owner, only(event.item)});
  }
  note_node_faults();
  note_gpu_stores();
  for (std::size_t i = 0; i < qps_.size(); ++i) {
    if (!device_->qps()[i].deferred.empty()) note_deferred(id_at<QpId>(i));
  }
  settle();
}

void NicFuture::note_held_locks() {
  locked_nics_.clear();
  held_gpu_queues_.clear();
  held_->for_each_event([&](const Event& event) {
    if (event.kind == EventKind::atomic_store) {
      const QueuePair& responder =
          device_->qps()[index_of(device_->find(id_at<QpId>(event.owner), event.item)->responder)];
      locked_nics_.emplace_back(responder.node, responder.spec.nic);
    } else if (event.kind == EventKind::reach_gpu) {
      const GpuStore& store = device_->gpu_stores()[event.item];
      held_gpu_queues_.emplace_back(store.node, store.nic);
    }
  });
}

void NicFuture::release() {
  released_ = held_->moves.front();
  if (held_->with_arrival) {
    const QueuePair& writer = *gpu_writer(*state_, std::get<Event>(released_));
    held_gpu_queues_.emplace_back(writer.node, writer.spec.nic);
  }
  held_ = &nothing_held;
  outdate_all();
}

void NicFuture::let_arrive() {
  const Event& event = std::get<Event>(released_);
  const auto id = id_at<QpId>(event.owner);
  note_part(id, stage_of(event.kind), *device_->find(id, event.item), event.bytes, true);
  held_gpu_queues_.clear();
  for (const PossibleStore& store : behind_gpu_queues_) future_->note_store(store);
  outdate_all();
}

void NicFuture::outdate_all() {
  for (QpFuture& pair : qps_) pair.is_outdated = true;
  future_->mark_changed();
}

void NicFuture::settle() {
  const auto is_outdated = [](const QpFuture& pair) { return pair.is_outdated; };
  do {
    for (std::size_t i = 0; i < qps_.size() && !future_->conflict(); ++i) {
      if (std::exchange(qps_[i].is_outdated, false)) follow(id_at<QpId>(i));
    }
    if (future_->conflict()) return;
    for (std::uint32_t queue = 0; queue < demands_.size(); ++queue) {
      if (demands_[queue].takers.count != 0) settle_receives(queue);
    }
  } while (std::ranges::any_of(qps_, is_outdated));

  for (std::size_t i = 0; i < qps_.size(); ++i) {
    if (qps_[i].may_close || device_->qps()[i].state == QpState::error) settle_flushes(id_at<QpId>(i));
  }
  for (std::size_t i = 0; future_->minds(Use::overrun) && i < device_->cqs().size(); ++i) {
    const auto id = id_at<CqId>(i);
    const CompletionQueue& cq = device_->cqs()[i];
    if (!cq.entries.empty() && cq.entries.size() + future_->entry_count(id) > cq.depth && can_overrun(id))
      future_->note({Use::overrun, channel(*device_, id)});
  }
}

// ---- Posts

NicFuture::Foreseen& NicFuture::foresee(QpId id) {
  if (foreseen_count_ == foreseen_.size()) foreseen_.emplace_back();
  Foreseen& foreseen = foreseen_[foreseen_count_++];
  foreseen.id = id;
  foreseen.poster = {no_thread};
  foreseen.any_of = nullptr;
  foreseen.entered = {};
  future_->note({Use::post_send, resource(id)});
  future_->mark_changed();
  return foreseen;
}

void NicFuture::post(QpId id, const SendRequest& work, const Poster& poster) {
  if (!device_->exists(id)) return;
  // Paths that differ in what the thread has seen often come to the same post.
  std::uint32_t& next_ordinal = next_ordinals_[index_of(poster.thread)];
  for (std::size_t i = foreseen_count_; poster.ordinal < next_ordinal && i-- > 0;) {
    if (foreseen_[i].poster == poster && foreseen_[i].id == id && foreseen_[i].request.work == work) return;
  }
  next_ordinal = std::max(next_ordinal, poster.ordinal + 1);

  Foreseen& foreseen = foresee(id);
  foreseen.poster = poster;
  Request& request = foreseen.request;
  request.work = work;
  request.size = work.size();
  request.responder = work.destination;
  request.pending = stages_for(work, request.size);
  for (const Segment& segment : work.local) {
    const std::uint32_t buffer = resource(segment.at.buffer);
    future_->note({Use::use_key, buffer, span_of(segment)});
    if (request.pending.has(Stage::fetch)) future_->note({Use::claim, buffer, span_of(segment)});
    if (work.is_inline()) future_->note({Use::read, buffer, span_of(segment)});
  }
  if (work.opcode != Opcode::send)
    future_->note({Use::use_key, resource(work.remote.buffer), span_of(work.remote, request.size)});
  follow(foreseen);
}

// Whatever is not known is taken to be what lets the request get furthest.
void NicFuture::post(const MayAccess::Post& post) {
  if (!device_->exists(post.qp)) return;
  for (const MayAccess::Range& range : post.local) {
    future_->note({Use::use_key, resource(range.buffer), span_of(range)});
    if (is_message(post.opcode)) note_read(&device_->qp(post.qp), range.buffer, span_of(range));
    if (post.may_be_fetched) future_->note({Use::claim, resource(range.buffer), span_of(range)});
  }
  for (const MayAccess::Range& range : post.remote)
    future_->note({Use::use_key, resource(range.buffer), span_of(range)});

  const auto send_to = [&](QpId destination) {
    Foreseen& foreseen = foresee(post.qp);
    foreseen.any_of = &post;
    Request& request = foreseen.request;
    request.work = {.opcode = post.opcode};
    request.work.flags.set(SendFlag::immediate, post.may_take_receive);
    request.size = is_atomic(post.opcode) ? word_size : 0;
    request.responder = destination;
    request.pending = stages_for(request.work, 0);
    follow(foreseen);
  };
  if (device_->qp(post.qp).spec.service != Service::ud) return send_to({});
  for (std::size_t i = 0; i < qps_.size(); ++i) {
    if (device_->qps()[i].spec.service == Service::ud) send_to(id_at<QpId>(i));
  }
}

// ---- Going down a queue

void NicFuture::follow(QpId id) {
  const QueuePair& pair = device_->qps()[index_of(id)];
  QpFuture& own = qps_[index_of(id)];
  own.is_starved = false;
  own.unnotified.reset();
  Earlier earlier;
  Entered* entered = entered_.data() + own.first_entered;
  for (std::uint64_t number = pair.requests.first_number(); number < pair.requests.next_number(); ++number) {
    const Request& request = pair.requests[number];
    Subject subject{id, number, pair, request, nullptr, *entered++, request.rules, request.pending};
    subject.held = held_stages(id, number);
    follow(subject, earlier);
    if (future_->conflict()) return;
  }
  own.queued = earlier;
  for (std::size_t i = 0; i < foreseen_count_; ++i) {
    if (foreseen_[i].id == id) follow(foreseen_[i]);
  }
}

// Nothing is assumed about the order among requests that are not posted yet.
void NicFuture::follow(Foreseen& foreseen) {
  const QueuePair& pair = device_->qp(foreseen.id);
  const QpFuture& own = qps_[index_of(foreseen.id)];
  Request& request = foreseen.request;
  if (pair.spec.service != Service::ud) request.responder = own.peer.value_or(foreseen.id);
  Subject subject{foreseen.id,      pair.requests.next_number(),        pair,           request, &foreseen,
                  foreseen.entered, pair.rules_of(request.work.opcode), request.pending};
  if (pair.state == QpState::error && !own.may_connect) subject.pending = {Stage::complete};
  Earlier earlier = own.queued;
  follow(subject, earlier);
}

void NicFuture::follow(Subject& subject, Earlier& earlier) {
  const SendRequest& work = subject.request.work;
  // Memory windows change what keys mean.
  if (subject.pending.has(Stage::deliver) && (is_local(work.opcode) || work.flags.has(SendFlag::invalidate)))
    return future_->note_anything();
  subject.rules = surest_rules(subject);
  find_reach(subject, earlier);
  note_failures(subject, earlier);

  const Stages fresh = subject.acting - subject.entered.stages;
  subject.entered.stages |= fresh;
  if (!fresh.empty()) {
    note_stages(subject, fresh - subject.held);
    note_bytes(subject, fresh);
  }
  if (!subject.request.repeatable.empty()) note_repeats(subject);
  if (subject.does(Stage::complete)) note_completion(subject, earlier);
  if (subject.pending.has(Stage::notify)) note_notification(subject, earlier, fresh.has(Stage::notify));
  earlier.stuck |= subject.stuck;
}

Stages NicFuture::held_stages(QpId id, std::uint64_t number) const {
  Stages held;
  held_->for_each_event([&](const Event& event) {
    if (event.owner != resource(id) || event.item != number) return;
    if (is_stage(event.kind)) held.add(stage_of(event.kind));
    if (event.kind == EventKind::defer) held.add(Stage::place);
    if (event.kind == EventKind::give_up) held.add(Stage::deliver);
  });
  return held;
}

// Delivery into a relaxed region takes some rules away.
Rules NicFuture::surest_rules(const Subject& subject) const {
  if (!may_be_relaxed_ || !subject.pending.has(Stage::deliver)) return subject.rules;
  const SendRequest& work = subject.request.work;
  const Region* region = subject.foreseen != nullptr ? nullptr : device_->regions().find(work.remote_key);
  const bool is_strict = work.opcode == Opcode::write && region != nullptr && !region->spec.relaxed;
  return is_strict ? subject.rules : subject.rules - placement_rules - Rules{Rule::result_order};
}

void NicFuture::find_reach(Subject& subject, const Earlier& earlier) {
  const Request& request = subject.request;
  const bool is_starving = is_starved(subject, earlier);
  subject.stuck = subject.held;
  if (subject.held.empty() && earlier.stuck.empty() && !is_starving && locked_nics_.empty() &&
      held_gpu_queues_.empty()) {
    subject.acting = subject.pending;
    return;
  }
  for (const Stage stage : stage_order) {
    if (!subject.pending.has(stage)) continue;
    const Needs needed = needs(stage, subject.rules, request.work.flags);
    const bool is_blocked = subject.stuck.meets(needed.own) || earlier.stuck.meets(needed.earlier) ||
                            is_locked_out(subject, stage) ||
                            (stage == Stage::deliver && is_starving && waits_for_ever(subject));
    // With no receive it may still give up, and that is a use of the receive queue.
    if (!is_blocked) subject.acting.add(stage);
    if (stage == Stage::deliver && is_starving) subject.stuck.add(stage);

    // Delivery itself ends the other stages of a request that is empty, or dropped.
    const bool may_end_unseen = stage > Stage::deliver && stage < Stage::complete &&
                                subject.pending.has(Stage::deliver) && !subject.stuck.has(Stage::deliver) &&
                                (!subject.is_reliable() || (request.size == 0 && stage != Stage::notify));
    if ((is_blocked || (stage == Stage::result && subject.stuck.has(Stage::sample))) && !may_end_unseen)
      subject.stuck.add(stage);
  }
}

// It waits for a held event of another queue: the store of an atomic, or one on its way to a GPU.
bool NicFuture::is_locked_out(const Subject& subject, Stage stage) const {
  const QueuePair* responder = responder_of(subject);
  if ((stage != Stage::sample && stage != Stage::atomic_read) || responder == nullptr ||
      subject.entered.stages.has(stage))
    return false;
  if (stage == Stage::atomic_read &&
      std::ranges::count(locked_nics_, Nic{responder->node, responder->spec.nic}) != 0)
    return true;
  return subject.any_of() == nullptr && holds_gpu_of(*responder) &&
         is_behind_gpu_queue(state_->machine(), subject.request.work.remote.buffer);
}

void NicFuture::note_stages(const Subject& subject, Stages fresh) {
  const Request& request = subject.request;
  if (fresh.meets(requester_stages) || (fresh.has(Stage::place) && !subject.rules.has(Rule::write_once)))
    future_->note({Use::advance, resource(subject.id), only(subject.number)});
  if (future_->minds(Use::use_key) && fresh.meets({Stage::fetch, Stage::refetch, Stage::result})) {
    for (const Segment& segment : request.work.local)
      future_->note({Use::use_key, resource(segment.at.buffer), span_of(segment)});
  }
  const QueuePair* responder = responder_of(subject);
  if (responder == nullptr) return;
  if (fresh.has(Stage::deliver)) {
    future_->note({Use::respond, resource(request.responder)});
    if (request.work.opcode != Opcode::send)
      future_->note(
          {Use::use_key, resource(request.work.remote.buffer), span_of(request.work.remote, request.size)});
    if (subject.pending.has(Stage::notify)) note_taker(subject);
    if (!is_message(request.work.opcode) && device_->counts_reads(subject.pair, *responder))
      future_->note({Use::start_read, resource(subject.id)});
  }
  if (fresh.has(Stage::place) && request.work.opcode == Opcode::send && subject.pending.has(Stage::deliver))
    demands_[receive_queue(*device_, request.responder)].is_written = true;
  if (fresh.has(Stage::atomic_read))
    future_->note({Use::lock_atomics, resource(responder->node), only(responder->spec.nic)});
}

void NicFuture::note_completion(Subject& subject, Earlier& earlier) {
  const Request& request = subject.request;
  const CqId cq = subject.pair.spec.send_cq;
  if (device_->traits().habits.frees_slots_unpolled) future_->note({Use::take_entry, channel(*device_, cq)});
  const bool is_flushed = subject.foreseen != nullptr && subject.pair.state == QpState::error;
  const bool may_fail = is_flushed || (may_be_cancelled(subject) && !is_flush_unseen(subject.id));
  if (!may_fail && !request.has_failed() && !request.work.flags.has(SendFlag::signaled)) return;

  if (may_fail || subject.any_of() != nullptr) future_->note_unknown_entries(cq);
  if (!std::exchange(subject.entered.has_entry, true)) {
    future_->note_entries(cq, subject.count());
    const bool is_ordered = subject.rules.has(Rule::requester_order);
    subject.entered.send_entry =
        future_->list_entry({cq, send_completion(subject.id, request), is_ordered ? earlier.send_entry : 0},
                            is_ordered && subject.foreseen == nullptr);
  }
  earlier.send_entry = subject.entered.send_entry;
}

const QueuePair* NicFuture::responder_of(const Subject& subject) const {
  const std::size_t index = index_of(subject.request.responder);
  return index < qps_.size() ? &device_->qps()[index] : nullptr;
}

}  // namespace verbcheck::model
