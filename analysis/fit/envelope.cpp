#include "analysis/fit/envelope.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace verbcheck::analysis {
namespace {

constexpr double close_enough = 5e-4;
constexpr double slope_step = 2e-3;

}  // namespace

double Envelope::Plane::at(const Vector& settings) const {
  return std::inner_product(slopes.begin(), slopes.end(), settings.begin(), offset);
}

const Envelope::Plane& Envelope::highest(const Vector& settings) const {
  return *std::ranges::max_element(planes_, {}, [&](const Plane& plane) { return plane.at(settings); });
}

bool Envelope::learn(const Vector& settings, std::span<const Variable> variables) {
  const double time = simulate_(settings);
  // Shared resources are taken in an order that depends on the costs, so a plane can be too high elsewhere.
  const auto too_high = [&](const Plane& plane) { return plane.at(settings) > time * (1 + close_enough); };
  const bool dropped = std::erase_if(planes_, too_high) != 0;
  if (!planes_.empty() && highest(settings).at(settings) >= time * (1 - close_enough)) return dropped;

  Plane plane{.slopes = Vector(settings.size())};
  for (std::size_t k = 0; k < settings.size(); ++k) {
    Vector nudged = settings;
    nudged[k] += slope_step * std::max(settings[k], variables[k].scale);
    plane.slopes[k] = std::max((simulate_(nudged) - time) / (nudged[k] - settings[k]), 0.0);
  }
  plane.offset = time - plane.at(settings);
  planes_.push_back(std::move(plane));
  return true;
}

}  // namespace verbcheck::analysis
