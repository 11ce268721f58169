#include "analysis/fit/least_squares.hpp"

#include <unsupported/Eigen/NonLinearOptimization>

namespace verbcheck::analysis {
namespace {

constexpr int most_evaluations = 150;
constexpr double least_gain = 1e-7;

Vector to_vector(const Eigen::VectorXd& vector) { return {vector.data(), vector.data() + vector.size()}; }

// What Eigen's solver calls.
class Problem {
 public:
  Problem(const Residuals& function, std::size_t count, std::size_t width)
      : function_(function), residuals_(count), jacobian_(count, Vector(width)) {}

  int values() const { return static_cast<int>(residuals_.size()); }

  int operator()(const Eigen::VectorXd& point, Eigen::VectorXd& residuals) {
    function_(to_vector(point), residuals_, nullptr);
    std::copy(residuals_.begin(), residuals_.end(), residuals.data());
    return 0;
  }

  int df(const Eigen::VectorXd& point, Eigen::MatrixXd& jacobian) {
    function_(to_vector(point), residuals_, &jacobian_);
    for (Eigen::Index i = 0; i < jacobian.rows(); ++i) {
      for (Eigen::Index j = 0; j < jacobian.cols(); ++j) jacobian(i, j) = jacobian_[i][j];
    }
    return 0;
  }

 private:
  const Residuals& function_;
  Vector residuals_;
  Matrix jacobian_;
};

}  // namespace

Vector minimize_squares(const Residuals& residuals, std::size_t count, const Vector& start) {
  Problem problem(residuals, count, start.size());
  Eigen::VectorXd point(start.size());
  std::copy(start.begin(), start.end(), point.data());

  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.parameters.maxfev = most_evaluations;
  solver.parameters.ftol = least_gain;
  // The unknowns share one scale. Eigen's own scaling would let one that hardly matters run away.
  solver.parameters.factor = 1;
  solver.useExternalScaling = true;
  solver.diag.setOnes(point.size());
  solver.minimize(point);
  return to_vector(point);
}

Matrix covariance_after(const Matrix& jacobian, std::size_t width, double noise) {
  const auto size = static_cast<Eigen::Index>(width);
  Eigen::MatrixXd information = Eigen::MatrixXd::Identity(size, size);
  for (const Vector& row : jacobian) {
    for (Eigen::Index i = 0; i < size; ++i) {
      for (Eigen::Index j = 0; j < size; ++j) information(i, j) += row[i] * row[j] / (noise * noise);
    }
  }
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(information);
  Matrix covariance;
  for (Eigen::Index i = 0; i < size; ++i) {
    Eigen::VectorXd unit = Eigen::VectorXd::Zero(size);
    unit[i] = 1;
    covariance.push_back(to_vector(factors.solve(unit)));
  }
  return covariance;
}

}  // namespace verbcheck::analysis
