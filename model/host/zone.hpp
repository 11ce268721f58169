// A set of integer values for some variables, given by an upper bound on the difference of each pair: a
// difference-bound matrix, as in timed automata (Bengtsson and Yi, "Timed Automata: Semantics, Algorithms and
// Tools", 2004). Variable 0 is always 0. The bounds are kept as tight as they can be, so equal sets have
// equal bounds.
#pragma once

#include <cstdint>
#include <vector>

namespace verbcheck::model {

class Zone {
 public:
  static constexpr std::int64_t no_bound = INT64_MAX;

  // The bound on `plus` - `minus`.
  std::int64_t most(std::size_t plus, std::size_t minus) const { return bounds_[plus * size_ + minus]; }
  // Whether `plus` - `minus` can be `limit` or less.
  bool admits(std::size_t plus, std::size_t minus, std::int64_t limit) const {
    return most(minus, plus) >= -limit;
  }
  // The zone must admit it.
  void constrain(std::size_t plus, std::size_t minus, std::int64_t limit);

  // The variable can then have any value. It is added if it is new.
  void release(std::size_t variable);
  void assign(std::size_t variable, std::size_t source);
  void add(std::size_t variable, std::int64_t amount);

  // Extrapolation, which keeps the number of zones finite. It forgets how far beyond `longest` a difference
  // lies, and how far beyond `latest` a variable does. Variables must not be negative.
  void widen(std::int64_t longest, std::int64_t latest);

 private:
  std::int64_t& at(std::size_t plus, std::size_t minus) { return bounds_[plus * size_ + minus]; }
  void tighten_through(std::size_t variable);

  std::size_t size_ = 1;
  std::vector<std::int64_t> bounds_{0};
};

}  // namespace verbcheck::model
