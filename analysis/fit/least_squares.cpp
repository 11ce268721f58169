#include "analysis/fit/least_squares.hpp"

#include <Eigen/Cholesky>
#include <unsupported/Eigen/NonLinearOptimization>

namespace verbcheck::analysis {
namespace {

constexpr int most_evaluations = 150;
constexpr double least_gain = 1e-7;

auto mapped(const Vector& vector) { return Eigen::VectorXd::Map(vector.data(), std::ssize(vector)); }

// What Eigen's solver calls.
struct Problem {
  int values() const { return static_cast<int>(scratch.size()); }

  int operator()(const Eigen::VectorXd& point, Eigen::VectorXd& residuals) {
    function({point.begin(), point.end()}, scratch, nullptr);
    residuals = mapped(scratch);
    return 0;
  }

  int df(const Eigen::VectorXd& point, Matrix& jacobian) {
    function({point.begin(), point.end()}, scratch, &jacobian.setZero());
    return 0;
  }

  const Residuals& function;
  Vector scratch;
};

}  // namespace

Vector minimize_squares(const Residuals& residuals, std::size_t count, const Vector& start) {
  Problem problem{residuals, Vector(count)};
  Eigen::VectorXd point = mapped(start);

  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.parameters.maxfev = most_evaluations;
  solver.parameters.ftol = least_gain;
  // The unknowns share one scale. Eigen's own scaling would let one that hardly matters run away.
  solver.parameters.factor = 1;
  solver.useExternalScaling = true;
  solver.diag.setOnes(point.size());
  solver.minimize(point);
  return {point.begin(), point.end()};
}

Matrix covariance_after(const Matrix& jacobian, double noise) {
  const Matrix identity = Matrix::Identity(jacobian.cols(), jacobian.cols());
  const Matrix information = jacobian.transpose().lazyProduct(jacobian) / (noise * noise) + identity;
  return information.ldlt().solve(identity);
}

}  // namespace verbcheck::analysis
