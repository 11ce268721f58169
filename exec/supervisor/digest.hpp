// A running hash of what a run does, and its values along the way, by which a replay finds where it differs.
#pragma once

#include <bit>
#include <string_view>
#include <vector>

#include "model/fabric/chooser.hpp"

namespace verbcheck::exec {

class Digest {
 public:
  void add(std::uint64_t word) { value_ = model::Random(value_ + word).bits(); }
  void add(std::string_view text) {
    for (const char letter : text) add(static_cast<unsigned char>(letter));
    add(text.size());
  }
  std::uint64_t value() const { return value_; }

  // Returns whether it has added a checkpoint. Each of the first steps has one; later they thin out, so that
  // a trace stays small.
  bool end_step() {
    constexpr int dense_bits = 10;
    const int spacing_bits = std::max(static_cast<int>(std::bit_width(steps_)) - dense_bits, 0);
    if (steps_++ % (std::uint64_t{1} << spacing_bits) != 0) return false;
    add_checkpoint();
    return true;
  }
  void add_checkpoint() { checkpoints_.push_back(static_cast<std::uint32_t>(value_)); }
  const std::vector<std::uint32_t>& checkpoints() const { return checkpoints_; }

 private:
  std::uint64_t value_ = 0;
  std::uint64_t steps_ = 0;
  std::vector<std::uint32_t> checkpoints_;
};

}  // namespace verbcheck::exec
