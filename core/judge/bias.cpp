#include "core/judge/bias.hpp"

#include <algorithm>
#include <cmath>

#include "core/judge/comparisons.hpp"
#include "core/judge/sequential.hpp"
#include "support/averages.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

// A timeout takes a cell's slowest trials away. Trimming would have taken a few of them anyway.
bool times_out_more(const StoredCell& cell, const StoredCell& other) {
  if (cell.timeouts() == 0 || other.trials.empty()) return false;
  const double expected =
      static_cast<double>(other.timeouts() * cell.trials.size()) / static_cast<double>(other.trials.size());
  return static_cast<double>(cell.timeouts()) - expected > static_cast<double>(trim_count(cell.trials.size()));
}

// With `tail` counted, its side is worse than the other by more than `margin`.
bool tail_does_harm(const SlowTail& tail, const SlowTail& other, Direction better, double margin) {
  if (tail.count * other.trials <= other.count * tail.trials || other.plain_mean <= 0) return false;
  return as_cost(tail.plain_mean / other.plain_mean - 1, better) > margin;
}

void note_slow_tails(const Run& run, const StoredCell& cell, const StoredCell& base, Comparison& comparison) {
  const auto& metric = run.metrics[comparison.id];
  if (metric.is_detail() || metric.better == Direction::neither) return;
  const auto own = find_slow_tail(run, cell, comparison.id);
  const auto theirs = find_slow_tail(run, base, comparison.id);
  if (own.count + theirs.count == 0) return;
  const double threshold = run.recipe.judging.threshold;
  comparison.has_doubtful_tail =
      comparison.verdict != Verdict::worse && tail_does_harm(own, theirs, metric.better, threshold);
  comparison.baseline_has_doubtful_tail =
      comparison.verdict != Verdict::better && tail_does_harm(theirs, own, metric.better, threshold);
  if (rates_differ_p(own.count, own.trials, theirs.count, theirs.trials) >= 0.05) return;
  const double margin = is_decided(comparison.verdict) ? 0 : threshold;
  if (tail_does_harm(own, theirs, metric.better, margin)) comparison.of_candidate = Bias::slow_trials;
  if (tail_does_harm(theirs, own, metric.better, margin)) comparison.of_baseline = Bias::slow_trials;
}

struct SideBias {
  bool timeouts;
  bool cut_recording;

  void note(bool is_from_kernels, Bias& bias) const {
    if (timeouts) bias = Bias::timeouts;
    if (cut_recording && is_from_kernels) bias = Bias::cut_recording;
  }
};

}  // namespace

SlowTail find_slow_tail(const Run& run, const StoredCell& cell, std::uint32_t metric) {
  std::vector<double> values;
  for (const auto& sample : metric_samples(cell, metric)) values.push_back(sample.value);
  SlowTail tail{.trials = values.size(), .plain_mean = mean_of(values)};
  const bool may_hide = run.looks() == Looks::once ? trim_count(values.size()) > 0 : values.size() >= least_to_tame;
  if (!may_hide || std::ranges::min(values) <= 0) return tail;
  const auto log_cost = [&](double value) { return as_cost(std::log(value), run.metrics[metric].better); };
  std::vector<double> costs(values.size());
  std::ranges::transform(values, costs.begin(), log_cost);
  const double centre = median_of(costs);
  const double limit = centre + std::max(std::log(1.25), 5 * robust_deviation(costs));
  tail.count = std::erase_if(values, [&](double value) { return log_cost(value) > limit; });
  tail.mean_of_rest = mean_of(values);
  tail.worst = std::exp(std::ranges::max(costs) - centre);
  return tail;
}

void withhold_biased(const Run& run, const StoredCell& cell, std::span<Comparison> comparisons) {
  if (!cell.baseline) return;
  const auto& base = run.cells[*cell.baseline];
  const SideBias own{times_out_more(cell, base), cell.lacks_records()};
  const SideBias theirs{times_out_more(base, cell), base.lacks_records()};
  for (auto& comparison : comparisons) {
    const bool is_metric = comparison.kind == Comparison::Kind::metric;
    if (is_metric) note_slow_tails(run, cell, base, comparison);
    const bool is_from_kernels = !is_metric || follows_from_kernels(run.metrics[comparison.id]);
    own.note(is_from_kernels, comparison.of_candidate);
    theirs.note(is_from_kernels, comparison.of_baseline);
    // Lost records can move a rate either way, unlike a sum.
    const bool is_rate = is_metric && run.metrics[comparison.id].role == MetricRole::counter;
    const auto accounts_for = [&](Bias bias, Verdict unharmed) {
      return bias != Bias::none && (comparison.verdict != unharmed || (is_rate && bias == Bias::cut_recording));
    };
    comparison.withheld =
        accounts_for(comparison.of_candidate, Verdict::worse) || accounts_for(comparison.of_baseline, Verdict::better);
    if (!comparison.withheld) continue;
    comparison.verdict = Verdict::inconclusive;
    comparison.significant = false;
    comparison.more_trials.reset();
  }
}

std::string describe_bias(const Comparison& comparison) {
  const bool is_own = comparison.of_candidate != Bias::none;
  const auto bias = is_own ? comparison.of_candidate : comparison.of_baseline;
  if (bias == Bias::cut_recording) return text_of("{} recordings are cut short", is_own ? "its" : "the baseline's");
  return text_of("{} {}", is_own ? "it" : "the baseline",
                 bias == Bias::timeouts ? "timed out more often" : "has more trials that are far slower than the rest");
}

}  // namespace aorta
