// The end of a repeat: rank 0 gathers what all ranks saw, reads their memory, and gives the verdict.
#pragma once

#include "real/run/local_nodes.hpp"
#include "real/runner.hpp"

namespace verbcheck::real {

class Judge {
 public:
  Judge(LocalNodes& local, const Workload& workload);

  // All ranks call it, and get the same answer.
  msg::Verdict decide(msg::Report report);
  RunResult result() &&;

 private:
  msg::Verdict preside(msg::Report all);
  msg::Verdict testify(msg::Report report);
  void conclude(const msg::Report& all, msg::Verdict& verdict);
  void record(const msg::Report& all, msg::Verdict& verdict);

  LocalNodes& local_;
  const Workload& workload_;
  RunResult result_;
  std::uint64_t repeats_ = 0;
  Nanoseconds total_time_{};
  std::vector<TalliesByThread> tallies_;  // For each measure.
};

}  // namespace verbcheck::real
