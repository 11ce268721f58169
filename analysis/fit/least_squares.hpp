// Least squares by Eigen. No other file includes its headers, which take long to compile.
#pragma once

#include <functional>
#include <vector>

namespace verbcheck::analysis {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;  // By rows.

// Fills in the residuals at a point, and their derivatives if `jacobian` is not null. Both come sized.
using Residuals = std::function<void(const Vector& point, Vector& residuals, Matrix* jacobian)>;

// A local minimum of the sum of squares, by Levenberg-Marquardt. `count` is at least the size of `start`.
Vector minimize_squares(const Residuals& residuals, std::size_t count, const Vector& start);

// (J'J / noise^2 + I)^-1: the covariance of unknowns that each had a variance of 1 before they were seen
// through `jacobian`, whose rows have `width` entries.
Matrix covariance_after(const Matrix& jacobian, std::size_t width, double noise);

}  // namespace verbcheck::analysis
