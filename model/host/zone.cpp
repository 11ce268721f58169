#include "model/host/zone.hpp"

#include <algorithm>

namespace verbcheck::model {

void Zone::tighten_through(std::size_t variable) {
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < size_ && at(i, variable) != no_bound; ++j) {
      if (at(variable, j) != no_bound) at(i, j) = std::min(at(i, j), at(i, variable) + at(variable, j));
    }
  }
}

void Zone::constrain(std::size_t plus, std::size_t minus, std::int64_t limit) {
  if (limit >= at(plus, minus)) return;
  at(plus, minus) = limit;
  tighten_through(plus);
  tighten_through(minus);
}

void Zone::release(std::size_t variable) {
  if (variable >= size_) {
    const Zone smaller = *this;
    size_ = variable + 1;
    bounds_.assign(size_ * size_, no_bound);
    for (std::size_t i = 0; i < smaller.size_; ++i)
      std::copy_n(&smaller.bounds_[i * smaller.size_], smaller.size_, &at(i, 0));
  }
  for (std::size_t i = 0; i < size_; ++i) at(i, variable) = at(variable, i) = no_bound;
  at(variable, variable) = 0;
}

void Zone::assign(std::size_t variable, std::size_t source) {
  release(variable);
  constrain(variable, source, 0);
  constrain(source, variable, 0);
}

void Zone::add(std::size_t variable, std::int64_t amount) {
  for (std::size_t i = 0; i < size_; ++i) {
    if (i != variable && at(variable, i) != no_bound) at(variable, i) += amount;
    if (i != variable && at(i, variable) != no_bound) at(i, variable) -= amount;
  }
}

void Zone::widen(std::int64_t longest, std::int64_t latest) {
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < size_; ++j) {
      if (i == j) continue;
      const std::int64_t limit = i == 0 || j == 0 ? latest : longest;
      at(i, j) = i != 0 && at(i, j) > limit ? no_bound : std::max(at(i, j), -limit - 1);
    }
  }
  for (std::size_t i = 0; i < size_; ++i) tighten_through(i);
}

}  // namespace verbcheck::model
