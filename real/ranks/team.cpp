#include "real/ranks/team.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include "files/quantity.hpp"
#include "real/unsupported.hpp"

namespace verbcheck::real {

Team::Team(const RankPlan& plan) : plan_(plan) {}

Team::~Team() { leave({}); }

void Team::assemble(const Interrupted& interrupted, Handler handler) {
  if (size() == 1) return;
  bell_ = files::Descriptor(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!bell_) throw EnvironmentError("cannot create an eventfd: " + error_text(errno));
  if (rank() == 0) {
    links_ = host_ranks(plan_, interrupted);
  } else {
    links_.push_back(join_ranks(plan_, interrupted));
  }
  handler_ = std::move(handler);
  server_ = std::thread([this] { serve(); });
}

void Team::leave(const std::string& reason) {
  if (!server_.joinable()) return;
  if (!reason.empty()) fail({fmt::format("rank {} failed: {}", rank(), reason)});
  leaving_ = true;
  wake();
  server_.join();
  const Instant deadline = from_now(std::chrono::seconds(1));
  for (Link& link : links_) link.hang_up(deadline);
  links_.clear();
}

void Team::leave_refused(const Remark& refusal) {
  if (server_.joinable()) fail({refusal.message, true, refusal.site});
  leave({});
}

void Team::send(Rank to, Message message) {
  if (size() == 1) return;
  const std::lock_guard lock(mutex_);
  route({rank(), to, std::move(message)});
}

void Team::route(const Envelope& envelope) {
  const std::string frame = encode_frame(envelope);
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const bool addressed = envelope.to == everyone ? rank_at(i) != envelope.from : rank_at(i) == envelope.to;
    if (rank() == 0 && !addressed) continue;
    links_[i].send(frame);
    if (links_[i].has_backlog()) wake();
  }
}

Envelope Team::take() {
  std::unique_lock lock(mutex_);
  await(lock, [&] { return !mail_.empty(); });
  Envelope envelope = std::move(mail_.front());
  mail_.pop_front();
  return envelope;
}

void Team::flush() {
  if (size() == 1) return;
  std::unique_lock lock(mutex_);
  const std::uint64_t number = ++pings_;
  route({rank(), everyone, msg::Ping{number}});
  await(lock, [&] { return pongs_[number] + 1 == size(); });
  pongs_.erase(number);
}

void Team::meet() {
  if (rank() != 0) {
    send(0, msg::Meet{});
    take<msg::Meet>();
    return;
  }
  for (Rank arrived = 1; arrived < size(); ++arrived) take<msg::Meet>();
  send(everyone, msg::Meet{});
}

std::vector<std::string> Team::all_gather(const std::string& own) {
  if (rank() != 0) {
    send(0, msg::Statements{{own}});
    msg::Statements all = take<msg::Statements>();
    if (all.texts.size() != size()) throw out_of_turn(0);
    return std::move(all.texts);
  }
  std::vector<std::string> texts(size());
  texts.front() = own;
  for (Rank heard = 1; heard < size(); ++heard) {
    const Envelope envelope = take();
    const auto* one = std::get_if<msg::Statements>(&envelope.message);
    if (one == nullptr || one->texts.size() != 1 || envelope.from >= size()) throw out_of_turn(envelope.from);
    texts[envelope.from] = one->texts.front();
  }
  send(everyone, msg::Statements{texts});
  return texts;
}

void Team::check_health() {
  const std::lock_guard lock(mutex_);
  throw_failure();
}

void Team::throw_failure() const {
  if (!failure_) return;
  if (failure_->is_unsupported) throw Unsupported(failure_->site, failure_->reason);
  throw EnvironmentError(failure_->reason);
}

EnvironmentError Team::out_of_turn(Rank rank) {
  return EnvironmentError(
      fmt::format("rank {} spoke out of turn. Use one release of verbcheck on all machines", rank));
}

void Team::await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done) {
  // Longer than a rank may be silent, so that the better message, which names that rank, comes first.
  news_.wait_until(lock, from_now(2 * plan_.patience), [&] { return done() || failure_; });
  if (done()) return;
  throw_failure();
  throw EnvironmentError(
      fmt::format("another rank is alive but has kept rank {} waiting for {}. If its set-up takes that long, "
                  "raise --peer-timeout",
                  rank(), files::format_time(2 * plan_.patience)));
}

void Team::serve() {
  const Nanoseconds pulse = std::min<Nanoseconds>(plan_.patience / 4, std::chrono::seconds(1));
  const Instant began = Clock::now();
  for (Instant next_beat = from_now(pulse); !leaving_;) {
    try {
      for (Envelope& envelope : exchange()) dispatch(std::move(envelope));
    } catch (const std::exception& error) {
      fail({fmt::format("rank {} could not handle a message of another rank: {}", rank(), error.what())});
    }
    if (const std::string loss = find_loss(began); !loss.empty()) fail({loss});
    if (Clock::now() >= next_beat) {
      send(rank() == 0 ? everyone : 0, msg::Heartbeat{});
      next_beat = from_now(pulse);
    }
    await_traffic(next_beat);
  }
}

void Team::await_traffic(Instant deadline) {
  std::vector<pollfd> interests{{bell_.get(), POLLIN, 0}};
  {
    const std::lock_guard lock(mutex_);
    for (const Link& link : links_) interests.push_back(link.interest());
  }
  await_any(interests, deadline);
  eventfd_t rings = 0;
  if (interests.front().revents != 0) eventfd_read(bell_.get(), &rings);
}

// Passes on what is for others, and returns what is for this rank.
std::vector<Envelope> Team::exchange() {
  const std::lock_guard lock(mutex_);
  std::vector<Envelope> own;
  for (Link& link : links_) {
    link.exchange();
    while (std::optional<Envelope> envelope = link.take(frame_limit)) {
      if (rank() == 0 && envelope->to != 0) route(*envelope);
      if (envelope->to == rank() || envelope->to == everyone) own.push_back(std::move(*envelope));
    }
  }
  return own;
}

void Team::dispatch(Envelope envelope) {
  const Message& message = envelope.message;
  if (std::holds_alternative<msg::Heartbeat>(message) || handler_(envelope)) return;
  const std::lock_guard lock(mutex_);
  if (const auto* ping = std::get_if<msg::Ping>(&message)) {
    route({rank(), envelope.from, msg::Pong{ping->number}});
  } else if (const auto* pong = std::get_if<msg::Pong>(&message)) {
    ++pongs_[pong->number];
  } else if (const auto* abort = std::get_if<msg::Abort>(&message)) {
    if (!failure_) failure_ = *abort;
  } else {
    mail_.push_back(std::move(envelope));
  }
  news_.notify_all();
}

std::string Team::find_loss(Instant began) {
  const std::lock_guard lock(mutex_);
  const Instant now = Clock::now();
  for (std::size_t i = 0; i < links_.size(); ++i) {
    if (links_[i].state() != Link::State::open) {
      return fmt::format(
          "lost rank {}: its connection closed, so it was killed or has crashed. Its own output, or the "
          "launcher's, may say why; then start all ranks again",
          rank_at(i));
    }
    if (now - std::max(began, links_[i].last_heard()) > plan_.patience) {
      return fmt::format(
          "lost rank {}: it has been silent for {}. Check its machine and the network, or raise "
          "--peer-timeout",
          rank_at(i), files::format_time(plan_.patience));
    }
  }
  return {};
}

void Team::fail(msg::Abort abort) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  failure_ = abort;
  route({rank(), everyone, std::move(abort)});
  news_.notify_all();
}

void Team::wake() const { eventfd_write(bell_.get(), 1); }

}  // namespace verbcheck::real
