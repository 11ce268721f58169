#pragma once

#include <Eigen/Core>

#include <functional>
#include <vector>

namespace verbcheck::analysis {

using Vector = std::vector<double>;
using Matrix = Eigen::MatrixXd;

// Fills in the residuals at a point, and their derivatives if `jacobian` is not null. Both come sized, and
// `jacobian` is zeroed.
using Residuals = std::function<void(const Vector& point, Vector& residuals, Matrix* jacobian)>;

// A local minimum of the sum of squares, by Levenberg-Marquardt. `count` is at least the size of `start`.
Vector minimize_squares(const Residuals& residuals, std::size_t count, const Vector& start);

// (J'J / noise^2 + I)^-1: the covariance of unknowns that each had a variance of 1 before they were seen
// through `jacobian`.
Matrix covariance_after(const Matrix& jacobian, double noise);

}  // namespace verbcheck::analysis
