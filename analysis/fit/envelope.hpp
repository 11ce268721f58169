// A cheap stand-in for simulating one row. Its time is that of whichever path through the run is longest, and
// each path's is a sum of costs: so it is the highest of a few planes, which are learnt as the fit meets
// them.
#pragma once

#include "analysis/fit/variables.hpp"

namespace verbcheck::analysis {

class Envelope {
 public:
  using Function = std::function<double(const Vector& settings)>;

  struct Plane {
    double offset = 0;
    Vector slopes;

    double at(const Vector& settings) const;
  };

  explicit Envelope(Function simulate) : simulate_(std::move(simulate)) {}

  // Only after `learn`.
  const Plane& highest(const Vector& settings) const;

  // Simulates the row, and from then on is right at these settings. False if it already was.
  bool learn(const Vector& settings, std::span<const Variable> variables);

 private:
  Function simulate_;
  std::vector<Plane> planes_;
};

}  // namespace verbcheck::analysis
