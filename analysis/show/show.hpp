// Comparisons and calibrations, for people and for programs. Names from users' files stay text in each form.
#pragma once

#include "analysis/calibration.hpp"
#include "analysis/judgement.hpp"
#include "files/json.hpp"

namespace verbcheck::analysis {

std::string comparison_text(const Comparison& comparison, const Judgement& judgement);
files::Json comparison_json(const Comparison& comparison, const Judgement& judgement);
std::string comparison_csv(const Comparison& comparison);

// One page that needs no other file and runs no script.
std::string comparison_page(const Comparison& comparison, const Judgement& judgement);

std::string calibration_text(const Calibration& calibration);
files::Json calibration_json(const Calibration& calibration);

}  // namespace verbcheck::analysis
