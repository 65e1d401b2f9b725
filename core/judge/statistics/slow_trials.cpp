#include "core/judge/statistics/slow_trials.hpp"

#include <algorithm>
#include <cmath>

#include "core/judge/thresholds.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

double relative_change(double from, double to) { return from != 0 ? (to - from) / std::abs(from) : 0; }

// A trial is slow if it lies beyond the median by `least` of that, and by so many robust deviations.
SlowTail split_at(const Samples& samples, Direction better, double least, double deviations) {
  SlowTail tail{.slow = {.trials = samples.size()}};
  if (samples.empty()) return tail;
  const bool is_rate =
      better == Direction::higher && std::ranges::all_of(samples, [](const Sample& each) { return each.value > 0; });
  std::vector<double> costs;
  for (const auto& sample : samples) costs.push_back(is_rate ? 1 / sample.value : as_cost(sample.value, better));
  tail.mean_cost = tail.cost_of_rest = mean_of(costs);
  const double centre = median_of(costs);
  if (centre == 0) return tail;
  const double limit = centre + std::max(least * std::abs(centre), deviations * robust_deviation(costs));
  const auto slow = std::ranges::partition(costs, [&](double cost) { return cost <= limit; });
  const std::vector rest(costs.begin(), slow.begin());
  tail.cost_of_rest = mean_of(rest);
  tail.error_of_rest = deviation_of(rest) / std::sqrt(static_cast<double>(rest.size()));
  if (slow.empty()) return tail;
  tail.slow.events = slow.size();
  tail.worst = 1 + relative_change(centre, std::ranges::max(slow));
  tail.cost_of_slow = mean_of({slow.begin(), slow.end()});
  return tail;
}

}  // namespace

double SlowTail::harm_against(const SlowTail& other) const { return relative_change(other.mean_cost, mean_cost); }

SlowTail find_far_slower_trials(const Samples& samples, Direction better) {
  return split_at(samples, better, thresholds::far_slower_share, thresholds::far_slower_deviations);
}

SlowTail find_slow_trials(const Samples& samples, Direction better, double threshold) {
  return split_at(samples, better, threshold / thresholds::common_share, thresholds::slow_deviations);
}

bool may_be_often_slow(const SlowTail& own, const SlowTail& other, double margin) {
  if (own.slow.events == 0) return false;
  // What slows the other cell's trials is the machine, and slows these as often.
  const double common = std::lerp(other.slow.share(), 1.0, thresholds::common_share);
  const double rare = std::lerp(other.slow.share(), 1.0, thresholds::rare_share);
  const double log_odds = static_cast<double>(own.slow.events) * std::log(rare / common) +
                          static_cast<double>(own.slow.trials - own.slow.events) * std::log((1 - rare) / (1 - common));
  if (log_odds >= std::log(thresholds::odds_of_rare)) return false;
  const double cost_if_common = std::lerp(own.cost_of_rest, own.cost_of_slow, std::max(common, own.slow.share()));
  const double noise = 2 * std::hypot(own.error_of_rest, other.error_of_rest);
  return relative_change(other.mean_cost, cost_if_common + noise) > margin;
}

}  // namespace aorta
