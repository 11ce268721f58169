#include "model/fabric/ledger.hpp"

#include <algorithm>

namespace verbcheck::model::fabric {

AccountId Ledger::open(Limiter kind, std::string name) {
  titles_.emplace_back(kind, std::move(name));
  busy_.push_back(0);
  queue_delays_.push_back(0);
  return id_at<AccountId>(busy_.size() - 1);
}

void Ledger::note_queue_delay(AccountId account, double delay) {
  queue_delays_[index_of(account)] = std::max(queue_delays_[index_of(account)], delay);
}

void Ledger::rename(AccountId account, Limiter kind, std::string name) {
  titles_[index_of(account)] = {kind, std::move(name)};
}

void Ledger::restart(double now) {
  std::fill(busy_.begin(), busy_.end(), 0);
  std::fill(queue_delays_.begin(), queue_delays_.end(), 0);
  since_ = now;
}

std::vector<ResourceUse> Ledger::statement(double now) const {
  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t i = 0; i < busy_.size(); ++i) {
    if (busy_[i] > 0) order.emplace_back(-busy_[i], i);
  }
  std::sort(order.begin(), order.end());

  std::vector<ResourceUse> uses;
  for (const auto& entry : order) {
    const std::size_t i = entry.second;
    // Work is charged whole, so what straddles a restart can add up to a little more than the span.
    const double use = now > since_ ? std::min(1.0, busy_[i] / (now - since_)) : 1;
    uses.push_back(
        {titles_[i].first, titles_[i].second, Nanoseconds{busy_[i]}, use, Nanoseconds{queue_delays_[i]}});
  }
  return uses;
}

}  // namespace verbcheck::model::fabric
