#pragma once

#include "files/quantity.hpp"
#include "model/check/search.hpp"
#include "testing/engine/memoised_program.hpp"

namespace verbcheck::testing::engine {

// One time limit for several searches.
class Deadline {
 public:
  explicit Deadline(Nanoseconds limit) : limit_(limit) {}

  Nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  Nanoseconds left() const { return std::max(limit_ - elapsed(), Nanoseconds{}); }
  bool has_passed() const { return elapsed() >= limit_; }
  std::string reason() const { return "the time limit of " + files::format_time(limit_) + " was reached"; }

 private:
  Nanoseconds limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Searches again for as long as the functions do something that they had not been seen to do.
model::SearchResult search_with_true_may_accesss(MemoisedProgram& program, const DeviceTraits& device,
                                                 model::SearchOptions options, const Deadline& deadline);

}  // namespace verbcheck::testing::engine
