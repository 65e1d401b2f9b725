#include "core/sweep/search/expected_improvement.hpp"

#include <algorithm>

#include "core/judge/statistics/distributions.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_points_for_failure_model = 90;
static_assert(most_points_for_failure_model > SearchEvidence::most_failures);

double expected_improvement(const Forecast& score, double best) {
  const double z = (best - score.mean) / score.deviation;
  return score.deviation * (z * standard_normal_below(z) + standard_normal_density(z));
}

// A regression on +1 and -1 is too sure of itself for a classifier, hence the added doubt.
double chance_of_running(const Forecast& success) {
  return standard_normal_below(success.mean / (success.deviation + 0.1));
}

}  // namespace

// The best is the model's, since the best that was measured is partly luck.
ExpectedImprovement::ExpectedImprovement(std::span<const ValueScale> scales, const SearchEvidence& evidence)
    : score_(scales, evidence.successes, evidence.scores),
      best_score_(std::ranges::min(score_.forecast(evidence.successes), {}, &Forecast::mean).mean) {
  if (evidence.failures.empty()) return;
  // Otherwise a region that fails would stay unknown to the scores' model, and so attractive, for ever.
  for (const auto& failure : evidence.failures) score_.assume_measured(failure);

  auto points = evidence.failures;
  std::vector<double> outcomes(points.size(), -1);
  const auto kept = std::min(evidence.successes.size(), most_points_for_failure_model - points.size());
  for (std::size_t at = 0; at < kept; ++at) points.push_back(evidence.successes[at * evidence.successes.size() / kept]);
  outcomes.resize(points.size(), 1);
  success_.emplace(scales, points, outcomes);
}

std::vector<double> ExpectedImprovement::improvements_at(std::span<const Point> points) const {
  std::vector<double> improvements;
  for (const auto& score : score_.forecast(points)) improvements.push_back(expected_improvement(score, best_score_));
  if (!success_) return improvements;
  const auto successes = success_->forecast(points);
  for (std::size_t at = 0; at < points.size(); ++at) improvements[at] *= chance_of_running(successes[at]);
  return improvements;
}

void ExpectedImprovement::assume_measured(const Point& point) {
  best_score_ = std::min(best_score_, score_.forecast({&point, 1}).front().mean);
  score_.assume_measured(point);
}

}  // namespace aorta
