#include "real/ranks/side_channel.hpp"

namespace verbcheck::real {

SideChannel::SideChannel(const Layout& layout, Team& team)
    : team_(team), signals_(layout.signals.size()), arrivals_(layout.barriers.size()) {}

bool SideChannel::handle(const Envelope& envelope) {
  const std::lock_guard lock(mutex_);
  bool handled = true;
  const auto and_wake = [&](auto) { news_.notify_all(); };
  std::visit(Overloaded{
                 [&](const msg::SignalGiven& given) {
                   ++signals_.at(index_of(given.signal)).spare;
                   match(given.signal);
                 },
                 [&](const msg::SignalWanted& wanted) {
                   signals_.at(index_of(wanted.signal)).wanted_by.push_back(envelope.from);
                   match(wanted.signal);
                 },
                 [&](const msg::SignalGranted& grant) { ++signals_.at(index_of(grant.signal)).granted; },
                 [&](const msg::Arrival& arrival) { ++arrivals_.at(index_of(arrival.barrier)); },
                 [&](const msg::Exhausted& note) { exhausted_[note.qp] = note.receives_taken; },
                 [&](const msg::ThreadsEnded&) { and_wake(++ranks_ended_); },
                 [&](const msg::Settled&) { and_wake(++ranks_settled_); },
                 [&](const msg::Stop&) { and_wake(stopped_ = true); },
                 [&](const auto&) { handled = false; },
             },
             envelope.message);
  return handled;
}

void SideChannel::match(SignalId id) {
  Signal& signal = signals_[index_of(id)];
  if (signal.spare == 0 || signal.wanted_by.empty()) return;
  --signal.spare;
  const Rank taker = signal.wanted_by.front();
  signal.wanted_by.pop_front();
  if (taker == 0) {
    ++signal.granted;
  } else {
    team_.send(taker, msg::SignalGranted{id});
  }
}

void SideChannel::clear() {
  const std::lock_guard lock(mutex_);
  for (Signal& signal : signals_) {
    signal.granted = signal.spare = 0;
    signal.wanted_by.clear();
  }
  for (auto& count : arrivals_) count = 0;
  ranks_ended_ = ranks_settled_ = 0;
  stopped_ = false;
  exhausted_.clear();
}

void SideChannel::give(SignalId signal) {
  if (team_.size() == 1) {
    ++signals_[index_of(signal)].granted;
  } else {
    tell_rank_zero(msg::SignalGiven{signal});
  }
}

bool SideChannel::try_take(SignalId signal, bool& asked) {
  if (team_.size() > 1 && !std::exchange(asked, true)) tell_rank_zero(msg::SignalWanted{signal});
  std::atomic<std::uint64_t>& granted = signals_[index_of(signal)].granted;
  std::uint64_t count = granted;
  while (count > 0 && !granted.compare_exchange_weak(count, count - 1)) {
  }
  if (count > 0) asked = false;
  return count > 0;
}

void SideChannel::tell_rank_zero(const Message& message) {
  if (team_.rank() == 0) {
    handle({0, 0, message});
  } else {
    team_.send(0, message);
  }
}

// Sent first, so that nothing which it sets off here can overtake it.
void SideChannel::announce(const Message& message) {
  team_.send(everyone, message);
  handle({team_.rank(), everyone, message});
}

std::optional<std::uint64_t> SideChannel::taken_before_exhaustion(QpId qp) const {
  const std::lock_guard lock(mutex_);
  const auto note = exhausted_.find(qp);
  return note == exhausted_.end() ? std::nullopt : std::optional(note->second);
}

void SideChannel::await(Instant deadline, const std::function<bool()>& done) {
  std::unique_lock lock(mutex_);
  news_.wait_until(lock, deadline, done);
}

void SideChannel::ring() {
  const std::lock_guard lock(mutex_);
  news_.notify_all();
}

}  // namespace verbcheck::real
