// Rounds of two steps: fit the samples' envelopes, which is cheap, and then simulate at the result, which
// corrects the envelopes where they were wrong.
#include "analysis/fit/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "analysis/fit/envelope.hpp"
#include "analysis/judgement.hpp"

namespace verbcheck::analysis {
namespace {

constexpr int most_rounds = 12;
constexpr int most_idle_rounds = 3;
constexpr double least_progress = 0.02;

// Errors well beyond the width count for little (Cauchy's loss). Starting wide keeps a poor guess from taking
// all rows for outliers.
constexpr double final_width = 0.02;
constexpr double widths[] = {1, 0.1, final_width};

// A variable that moves by a factor of e costs as much as an error of the prior's weight in one row. The
// weight follows the rows' scatter, so that noise is not explained by absurd costs, and exact rows are met
// exactly.
constexpr double most_prior_weight = 0.02;
constexpr double least_prior_weight = 0.001;
constexpr double prior_weight_per_median_error = 3;

constexpr double largest_log = 20;  // In logarithms.

// Libraries switch to rendezvous somewhere between these sizes.
constexpr ByteCount least_eager_limit = 256;
constexpr ByteCount most_eager_limit = 512 << 10;

struct Candidate {
  Vector logs;  // The logarithm of each variable's setting over its scale, which keeps costs above 0.
  double eager_limit = 0;
  double loss = std::numeric_limits<double>::infinity();
};

// The residual whose square is the loss of this error, and its derivative.
std::pair<double, double> cauchy_residual(double error, double width) {
  const double ratio = error / width;
  if (std::abs(ratio) < 1e-6) return {error, 1};
  const double root = std::sqrt(std::log1p(ratio * ratio));
  return {std::copysign(width * root, error), std::abs(ratio) / ((1 + ratio * ratio) * root)};
}

class Search {
 public:
  Search(std::span<const Sample> samples, std::span<const Variable> variables, const model::Costs& start,
         const Simulator& simulator)
      : samples_(samples), variables_(variables), start_(start), simulator_(simulator) {}

  model::Costs run(const std::vector<double>& eager_limits) {
    Candidate guess;
    for (const Variable& variable : variables_)
      guess.logs.push_back(std::log(variable.guess / variable.scale));
    Candidate best;
    for (const double limit : eager_limits) {
      guess.eager_limit = limit;
      verify(guess, /*only_new=*/true);
      if (guess.loss < best.loss) best = guess;
    }
    for (int round = 0, idle = 0; round < most_rounds && idle < most_idle_rounds; ++round) {
      Candidate next = propose({best.logs, guess.logs}, eager_limits);
      const bool was_wrong = verify(next, /*only_new=*/false);
      idle = next.loss < best.loss * (1 - least_progress) ? 0 : idle + 1;
      if (next.loss < best.loss) best = next;
      if (weaken_prior(best)) {
        idle = 0;
      } else if (!was_wrong) {
        break;
      }
    }
    return costs_at(settings_of(best.logs), best.eager_limit);
  }

 private:
  // Rows that ran alike share an envelope. One that went through a library has one for each protocol.
  using Key = std::tuple<const Sweep*, Parameters, bool>;

  Vector settings_of(const Vector& logs) const {
    Vector settings;
    for (std::size_t k = 0; k < logs.size(); ++k) {
      settings.push_back(variables_[k].scale * std::exp(std::clamp(logs[k], -largest_log, largest_log)));
    }
    return settings;
  }

  model::Costs costs_at(const Vector& settings, double eager_limit) const {
    model::Costs costs = with_settings(start_, variables_, settings);
    costs.eager_limit = eager_limit;
    return costs;
  }

  // Those that are new are also added to `made`.
  std::vector<Envelope*> envelopes_for(double eager_limit, std::set<Envelope*>* made = nullptr) {
    std::vector<Envelope*> found;
    for (const Sample& sample : samples_) {
      const bool eager = uses_library(*sample.sweep) && static_cast<double>(sample.row->size) <= eager_limit;
      const auto [entry, is_new] =
          envelopes_.try_emplace(Key{sample.sweep, sample.row->parameters, eager},
                                 [this, sample, eager_limit](const Vector& settings) {
                                   return simulator_.time_of(sample, costs_at(settings, eager_limit));
                                 });
      found.push_back(&entry->second);
      if (is_new && made) made->insert(&entry->second);
    }
    return found;
  }

  // Simulates the candidate to get its true loss. Returns false if the envelopes had predicted it.
  bool verify(Candidate& candidate, bool only_new) {
    std::set<Envelope*> pending;
    const std::vector<Envelope*> envelopes = envelopes_for(candidate.eager_limit, &pending);
    if (!only_new) pending.insert(envelopes.begin(), envelopes.end());
    bool was_wrong = false;
    const Vector settings = settings_of(candidate.logs);
    for (Envelope* envelope : pending) was_wrong |= envelope->learn(settings, variables_);
    candidate.loss = loss_of(envelopes, candidate.logs);
    return was_wrong;
  }

  Candidate propose(const std::vector<Vector>& starts, const std::vector<double>& eager_limits) {
    Candidate best{starts.front(), eager_limits.front()};
    for (const double limit : eager_limits) {
      const std::vector<Envelope*> envelopes = envelopes_for(limit);
      for (const Vector& start : starts) {
        // The narrow width is also tried alone, since the wide ones can lose a good start.
        for (const std::span<const double> path :
             {std::span<const double>(widths), std::span(&final_width, 1)}) {
          Vector logs = start;
          for (const double width : path)
            logs = minimize_squares(residuals_of(envelopes, width), count(), logs);
          const double loss = loss_of(envelopes, logs);
          if (loss < best.loss * (1 - 1e-3)) best = {logs, limit, loss};
        }
      }
    }
    return best;
  }

  // Lowers the prior's weight, if the best fit so far shows that the rows scatter less.
  bool weaken_prior(Candidate& best) {
    const std::vector<Envelope*> envelopes = envelopes_for(best.eager_limit);
    Vector errors(count());
    residuals_of(envelopes, widths[0])(best.logs, errors, nullptr);
    errors.resize(samples_.size());
    const double prior_weight =
        std::max(prior_weight_per_median_error * errors_among(errors).median, least_prior_weight);
    if (prior_weight > 0.7 * prior_weight_) return false;
    prior_weight_ = prior_weight;
    best.loss = loss_of(envelopes, best.logs);
    return true;
  }

  std::size_t count() const { return samples_.size() + variables_.size(); }

  double loss_of(const std::vector<Envelope*>& envelopes, const Vector& logs) const {
    Vector residuals(count());
    residuals_of(envelopes, final_width)(logs, residuals, nullptr);
    return std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  }

  Residuals residuals_of(const std::vector<Envelope*>& envelopes, double width) const {
    return [this, &envelopes, width](const Vector& logs, Vector& residuals, Matrix* jacobian) {
      const Vector settings = settings_of(logs);
      for (std::size_t i = 0; i < samples_.size(); ++i) {
        const Envelope::Plane& plane = envelopes[i]->highest(settings);
        const double time = std::max(plane.at(settings), 1e-6 * samples_[i].measured());
        const auto [residual, slope] = cauchy_residual(std::log(time / samples_[i].measured()), width);
        residuals[i] = residual;
        for (std::size_t k = 0; jacobian && k < variables_.size(); ++k) {
          (*jacobian)(i, k) = slope * plane.slopes[k] * settings[k] / time;
        }
      }
      for (std::size_t k = 0; k < variables_.size(); ++k) {
        // A variable that is usually 0 has its prior at 0. The floor keeps the logarithm finite there.
        const double floor = variables_[k].scale - variables_[k].usual;
        residuals[samples_.size() + k] =
            prior_weight_ * std::log((settings[k] + floor) / variables_[k].scale);
        if (jacobian)
          (*jacobian)(samples_.size() + k, k) = prior_weight_ * settings[k] / (settings[k] + floor);
      }
    };
  }

  std::span<const Sample> samples_;
  std::span<const Variable> variables_;
  const model::Costs& start_;
  const Simulator& simulator_;
  std::map<Key, Envelope> envelopes_;
  double prior_weight_ = most_prior_weight;
};

// One for each way to split the sizes. The usual limit comes first, and so wins ties.
std::vector<double> eager_limits_among(std::span<const Sample> samples, double usual) {
  std::set<ByteCount> sizes;
  for (const Sample& sample : samples) {
    const ByteCount size = sample.row->size;
    if (uses_library(*sample.sweep) && size >= least_eager_limit && size <= most_eager_limit)
      sizes.insert(size);
  }
  const auto above_usual = sizes.upper_bound(static_cast<ByteCount>(usual));
  if (above_usual != sizes.begin()) sizes.erase(std::prev(above_usual));
  std::vector<double> limits{usual};
  limits.insert(limits.end(), sizes.begin(), sizes.end());
  return limits;
}

}  // namespace

model::Costs best_costs(std::span<const Sample> samples, std::span<const Variable> variables,
                        const model::Costs& start, bool fits_eager_limit, const Simulator& simulator) {
  if (variables.empty()) return start;
  const std::vector<double> limits =
      fits_eager_limit ? eager_limits_among(samples, start.eager_limit) : std::vector{start.eager_limit};
  return Search(samples, variables, start, simulator).run(limits);
}

}  // namespace verbcheck::analysis
