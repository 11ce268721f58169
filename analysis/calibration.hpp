// Fits the costs of a profile to measurements.
#pragma once

#include "analysis/comparison.hpp"

namespace verbcheck::analysis {

// Which rows of each sweep, counted from 1, are kept out of the fit in order to test it.
enum class HoldOut : std::uint8_t { none, odd, even };
Spellings spellings(HoldOut);

struct CalibrationOptions {
  std::string name;
  HoldOut hold_out = HoldOut::none;
  std::optional<double> link_gigabits;
  std::optional<std::string> device;  // A device in the output of ibv_devinfo.
};

// A cost of the profile, or a figure that follows from several: "bandwidth", "message_rate", "base_latency".
struct Estimate {
  std::string name;
  double value = 0;
  Unit unit{};
  bool is_determined = false;
  double uncertainty = 0;  // One standard deviation, as a fraction. Only if it is determined.
  std::string remark;      // Otherwise, why not.
};

struct Calibration {
  model::Profile profile;
  std::vector<Estimate> figures;
  std::vector<Estimate> costs;
  // It is at least the first, and below the second.
  std::optional<std::pair<ByteCount, ByteCount>> eager_limit;
  Comparison comparison;  // The new profile against all rows.
};

// Costs that `base` has as documented or probed are kept. The same inputs give the same profile.
Calibration calibrate(const Measurements& measured, const model::Profile& base,
                      const CalibrationOptions& options, const Simulate& simulate);

}  // namespace verbcheck::analysis
