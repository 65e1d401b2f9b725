#include "core/judge/bias.hpp"

#include <algorithm>
#include <cmath>

#include "core/judge/comparisons.hpp"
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

// `tail` is more than chance, and with it counted its side is worse than the other by more than `margin`.
bool tail_changes_verdict(const SlowTail& tail, const SlowTail& other, Direction better, double margin) {
  if (tail.count * other.trials <= other.count * tail.trials || other.plain_mean <= 0) return false;
  const double harm = (tail.plain_mean / other.plain_mean - 1) * (better == Direction::lower ? 1 : -1);
  return harm > margin && rates_differ_p(tail.count, tail.trials, other.count, other.trials) < 0.05;
}

void note_slow_tails(const Run& run, const StoredCell& cell, const StoredCell& base, Comparison& comparison) {
  const auto& metric = run.metrics[comparison.id];
  if (metric.is_detail() || metric.better == Direction::neither) return;
  const auto own = find_slow_tail(cell, comparison.id, metric.better);
  const auto theirs = find_slow_tail(base, comparison.id, metric.better);
  const double margin = is_decided(comparison.verdict) ? 0 : run.recipe.judging.threshold;
  if (tail_changes_verdict(own, theirs, metric.better, margin)) comparison.of_candidate = Bias::slow_trials;
  if (tail_changes_verdict(theirs, own, metric.better, margin)) comparison.of_baseline = Bias::slow_trials;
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

SlowTail find_slow_tail(const StoredCell& cell, std::uint32_t metric, Direction better) {
  std::vector<double> values;
  for (const auto& sample : metric_samples(cell, metric)) values.push_back(sample.value);
  SlowTail tail{.trials = values.size(), .plain_mean = mean_of(values)};
  if (trim_count(values.size()) == 0 || std::ranges::min(values) <= 0) return tail;
  for (double& value : values) value = std::log(value) * (better == Direction::lower ? 1 : -1);
  const double centre = median_of(values);
  const double limit = centre + std::max(std::log(1.25), 5 * robust_deviation(values));
  tail.count = static_cast<std::size_t>(std::ranges::count_if(values, [&](double value) { return value > limit; }));
  tail.worst = std::exp(std::ranges::max(values) - centre);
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
