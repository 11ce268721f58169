// Keeps how long each resource has been busy.
#pragma once

#include <utility>

#include "model/fabric/usage.hpp"

namespace verbcheck::model::fabric {

enum class AccountId : std::uint32_t {};

class Ledger {
 public:
  AccountId open(Limiter kind, std::string name);
  void charge(AccountId account, double time) { busy_[index_of(account)] += time; }
  void note_queue_delay(AccountId account, double delay);
  void rename(AccountId account, Limiter kind, std::string name);

  // Forgets all charges.
  void restart(double now);
  double since() const { return since_; }
  // The accounts that were charged, the busiest first.
  std::vector<ResourceUse> statement(double now) const;

 private:
  std::vector<std::pair<Limiter, std::string>> titles_;
  std::vector<double> busy_;
  std::vector<double> queue_delays_;  // The longest.
  double since_ = 0;
};

}  // namespace verbcheck::model::fabric
