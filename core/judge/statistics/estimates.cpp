#include "core/judge/statistics/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/judge/statistics/distributions.hpp"
#include "core/judge/statistics/sequential.hpp"

namespace aorta {
namespace {

struct Location {
  double mean = 0;
  double variance = 0;  // of the mean
  double degrees = 0;
};

double sum_of_squares(const std::vector<double>& sorted, std::size_t trim) {
  const auto winsorised = [&](double value) {
    return std::clamp(value, sorted[trim], sorted[sorted.size() - 1 - trim]);
  };
  if (winsorised(sorted.front()) == winsorised(sorted.back())) return 0;
  double mean = 0;
  for (const double value : sorted) mean += winsorised(value) / static_cast<double>(sorted.size());
  double squares = 0;
  for (const double value : sorted) squares += std::pow(winsorised(value) - mean, 2);
  return squares;
}

Location locate(std::vector<double> values, bool trims = true) {
  std::ranges::sort(values);
  const auto trim = trims ? trim_count(values.size()) : 0;
  const auto kept = static_cast<double>(values.size() - 2 * trim);
  const auto skip = static_cast<std::ptrdiff_t>(trim);
  Location location{std::accumulate(values.begin() + skip, values.end() - skip, 0.0) / kept, 0, kept - 1};
  // A sum of equal values can be off in its last digit, which `==` in a requirement would notice.
  if (values[trim] == values[values.size() - 1 - trim]) location.mean = values[trim];
  if (kept < 2) return location;
  // A coarse clock can make all the kept values equal by chance, which is no proof of zero noise.
  const double squares = sum_of_squares(values, trim);
  location.variance = (squares > 0 ? squares : sum_of_squares(values, 0)) / (kept * (kept - 1));
  return location;
}

Location difference_of(const Location& base, const Location& other) {
  const double variance = base.variance + other.variance;
  if (base.degrees < 1 || other.degrees < 1) return {other.mean - base.mean};
  if (variance == 0) return {other.mean - base.mean, 0, std::min(base.degrees, other.degrees)};
  const double spread =
      std::pow(base.variance / variance, 2) / base.degrees + std::pow(other.variance / variance, 2) / other.degrees;
  return {other.mean - base.mean, variance, 1 / spread};
}

template <typename Transform>
std::vector<double> values_of(const Samples& samples, Transform transform) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const auto& sample : samples) values.push_back(transform(sample.value));
  return values;
}

struct Sides {
  std::vector<double> baseline;
  std::vector<double> candidate;
};

template <typename Transform>
Sides pairs_by_round(const Samples& baseline, const Samples& candidate, Transform transform) {
  Sides pairs;
  auto base = baseline.begin();
  for (const auto& sample : candidate) {
    while (base != baseline.end() && base->round < sample.round) ++base;
    if (base == baseline.end() || base->round != sample.round || sample.pairing == 0 || base->pairing != sample.pairing)
      continue;
    pairs.baseline.push_back(transform(base->value));
    pairs.candidate.push_back(transform(sample.value));
  }
  return pairs;
}

Location locate_change(Sides sides, bool paired, Looks looks) {
  if (!paired) return difference_of(locate(std::move(sides.baseline)), locate(std::move(sides.candidate)));
  if (looks == Looks::any_number) return locate(differences_without_spikes(sides.baseline, sides.candidate), false);
  auto& differences = sides.candidate;
  std::ranges::transform(differences, sides.baseline, differences.begin(), std::minus());
  return locate(std::move(differences));
}

// Of a 95% interval. Infinite if there is none yet.
double critical_value(double degrees, std::size_t count, Looks looks) {
  if (degrees < 1) return HUGE_VAL;
  return looks == Looks::once
             ? critical_t(thresholds::false_alarm_rate, degrees)
             : sequential_critical_t(thresholds::false_alarm_rate, degrees, static_cast<double>(count));
}

}  // namespace

std::size_t trim_count(std::size_t count) { return count < thresholds::least_trials_to_trim ? 0 : (count + 4) / 10; }

Centre estimate_centre(const Samples& samples, Looks looks) {
  const auto location = locate(values_of(samples, std::identity()));
  const double critical = critical_value(location.degrees, samples.size(), looks);
  if (std::isinf(critical)) return {location.mean};
  const double margin = critical * std::sqrt(location.variance);
  return {location.mean, location.mean - margin, location.mean + margin};
}

Estimate estimate_ratio(const Samples& baseline, const Samples& candidate, Looks looks) {
  Estimate estimate;
  estimate.baseline = locate(values_of(baseline, std::identity())).mean;
  estimate.candidate = locate(values_of(candidate, std::identity())).mean;
  // Noise in times is proportional, so logs are compared. Zeros and negative values have none; plain differences
  // are used then, relative to the size of the baseline, so that a rise is always a ratio over 1.
  const auto is_positive = [](const Sample& sample) { return sample.value > 0; };
  const bool use_logs = std::ranges::all_of(baseline, is_positive) && std::ranges::all_of(candidate, is_positive);
  const auto transform = [&](double value) { return use_logs ? std::log(value) : value; };

  auto pairs = pairs_by_round(baseline, candidate, transform);
  const auto count = pairs.baseline.size();
  estimate.trials = std::min(baseline.size(), candidate.size());
  // When many pairs are broken, the unpaired test has more to go on.
  estimate.paired = count >= 2 && 3 * count >= 2 * estimate.trials;
  if (estimate.paired) estimate.trials = count;
  const auto change = locate_change(
      estimate.paired ? std::move(pairs) : Sides{values_of(baseline, transform), values_of(candidate, transform)},
      estimate.paired, looks);
  const double error = std::sqrt(change.variance);
  estimate.rose = change.mean > 0;

  const bool has_ratio = use_logs || estimate.baseline != 0 || (change.mean == 0 && error == 0);
  const double scale = estimate.baseline != 0 ? std::abs(estimate.baseline) : 1;
  const auto to_ratio = [&](double value) { return use_logs ? std::exp(std::min(value, 700.0)) : 1 + value / scale; };
  if (has_ratio) estimate.ratio = to_ratio(change.mean);
  // Two equal readings are too few to say that there is no noise.
  const double critical = critical_value(change.degrees, estimate.trials, looks);
  if (std::isinf(critical) || (error == 0 && change.mean != 0 && estimate.trials < 3)) return estimate;

  const double t = error > 0 ? change.mean / error : (change.mean == 0 ? 0 : HUGE_VAL);
  estimate.p = looks == Looks::once ? two_sided_p(t, change.degrees)
                                    : sequential_p(t, change.degrees, static_cast<double>(estimate.trials));
  estimate.relative_error = use_logs ? error : error / scale;
  if (!has_ratio) return estimate;
  const double margin = critical * error;
  estimate.low = to_ratio(change.mean - margin);
  estimate.high = to_ratio(change.mean + margin);
  if (use_logs || estimate.baseline <= 0 ||
      std::ranges::any_of(candidate, [](const Sample& sample) { return sample.value < 0; }))
    return estimate;
  // A figure that is never negative cannot fall by more than all of it, and one that is always 0 has done just that.
  const bool has_vanished = std::ranges::none_of(candidate, is_positive);
  for (auto* bound : {&estimate.ratio, &estimate.low, &estimate.high})
    *bound = has_vanished ? 0 : std::max(0.0, bound->value_or(0));
  return estimate;
}

double alpha_against_a_leader(std::size_t cells) {
  return thresholds::false_alarm_rate / static_cast<double>(std::max<std::size_t>(cells, 2) - 1);
}

std::vector<bool> holm_rejections(const std::vector<double>& p_values, double alpha) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return p_values[index]; });
  std::vector<bool> rejected(order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (!(p_values[order[rank]] <= alpha / static_cast<double>(order.size() - rank))) break;
    rejected[order[rank]] = true;
  }
  return rejected;
}

TrialPlanner::TrialPlanner(std::size_t family_size, double alpha, double threshold) : threshold_(threshold) {
  const double corrected_alpha = alpha / static_cast<double>(std::max<std::size_t>(family_size, 1));
  for (std::size_t trials = 3; trials <= 10'000; trials += std::max<std::size_t>(1, trials / 8)) {
    const auto degrees = static_cast<double>(trials - 2 * trim_count(trials) - 1);
    steps_.push_back({trials, critical_t(corrected_alpha, degrees), critical_t(thresholds::false_alarm_rate, degrees)});
  }
}

std::optional<std::size_t> TrialPlanner::more_trials(const Estimate& estimate) const {
  // With no measure of the noise yet, five trials a side is a fair start.
  if (!estimate.low || !estimate.ratio)
    return std::max<std::size_t>(estimate.trials, 5 - std::min<std::size_t>(estimate.trials, 4));
  const double effect = *estimate.ratio > 0 ? std::abs(std::log(*estimate.ratio)) : 1;
  for (const auto& step : steps_) {
    if (step.trials <= estimate.trials) continue;
    const double error =
        estimate.relative_error * std::sqrt(static_cast<double>(estimate.trials) / static_cast<double>(step.trials));
    if (effect > step.corrected_t * error || effect + step.plain_t * error < threshold_)
      return step.trials - estimate.trials;
  }
  return std::nullopt;
}

}  // namespace aorta
