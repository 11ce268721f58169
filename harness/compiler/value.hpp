// What the compiler knows of an expression's value. The threads of a group are compiled together, so a
// constant has a lane for each of them.
#pragma once

#include <algorithm>
#include <memory>

#include "harness/interpreter/code.hpp"

namespace verbcheck::harness {

using Register = std::uint32_t;

// One value for all members, or one for each where they differ.
class Lanes {
 public:
  explicit Lanes(std::int64_t value = 0) : first_(value) {}

  // `count` is the largest size among the lanes that `value_of` reads.
  template <class Function>
  static Lanes of(std::size_t count, Function value_of) {
    Lanes lanes(value_of(0));
    std::vector<std::int64_t> each;
    for (std::size_t member = 1; member < count; ++member) {
      const std::int64_t value = value_of(member);
      if (value == lanes.first_ && each.empty()) continue;
      each.resize(count, lanes.first_);
      each[member] = value;
    }
    if (!each.empty()) lanes.each_ = std::make_shared<const std::vector<std::int64_t>>(std::move(each));
    return lanes;
  }

  std::size_t size() const { return each_ ? each_->size() : 1; }
  std::int64_t operator[](std::size_t member) const { return each_ ? (*each_)[member] : first_; }

  bool any() const { return first_ != 0 || each_; }
  bool all() const { return first_ != 0 && (!each_ || std::ranges::count(*each_, 0) == 0); }

 private:
  std::int64_t first_;
  std::shared_ptr<const std::vector<std::int64_t>> each_;
};

// Why a constant may not be the number that its expression spells.
enum class Wrap : std::uint8_t {
  none,
  numeral,  // One above 2^63 - 1, which is negative as a value. As a pattern of bits it is exact.
  overflow,
};

// A constant, or the register that will hold the value.
struct Term {
  Term(std::int64_t value = 0) : lanes(value) {}
  explicit Term(Lanes constants) : lanes(std::move(constants)) {}

  static Term in(Register holder) {
    Term term;
    term.held = holder;
    return term;
  }

  bool is_constant() const { return !held; }
  bool is(std::int64_t value) const { return uniform() == value; }
  std::optional<std::int64_t> uniform() const {
    return is_constant() && lanes.size() == 1 ? std::optional(lanes[0]) : std::nullopt;
  }

  std::optional<Register> held;
  Lanes lanes;
  Wrap wrap = Wrap::none;
};

struct Value {
  Term term;
  Type type = Type::unknown;
  Term base;              // Of an address: the start of its buffer, or 0 if that is not known.
  bool is_whole = false;  // It is a buffer's bare name.
  FamilyId family = FamilyId::none;
};

}  // namespace verbcheck::harness
