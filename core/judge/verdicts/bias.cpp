#include "core/judge/verdicts/bias.hpp"

#include <algorithm>
#include <cmath>

#include "core/judge/gates/limits.hpp"
#include "core/judge/statistics/slow_trials.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/shortfall.hpp"

namespace aorta {

namespace {

// A timeout takes a cell's slowest trials away. Trimming would have taken a few of them anyway.
bool times_out_more(const StoredCell& cell, const StoredCell& other) {
  const Incidence own{cell.timeouts(), cell.trials.size()};
  return !other.trials.empty() &&
         own.excess_over({other.timeouts(), other.trials.size()}) > static_cast<double>(trim_count(own.trials));
}

// Empty for single kernels, counters and operators, of which there can be thousands.
Samples compared_samples(const Run& run, const StoredCell& cell, const Comparison& comparison) {
  if (comparison.kind == Comparison::Kind::kernel_gate)
    return kernel_time_samples(run, cell, run.recipe.judging.gates[comparison.id].kernel.value());
  if (comparison.kind != Comparison::Kind::metric || run.metrics[comparison.id].is_detail()) return {};
  return metric_samples(cell, comparison.id);
}

// With `tail` counted, its side is worse than the other by more than `margin`.
bool tail_does_harm(const SlowTail& tail, const SlowTail& other, double margin) {
  return tail.slow.excess_over(other.slow) > 0 && tail.harm_against(other) > margin;
}

void note_slow_tails(const Run& run, const StoredCell& cell, const StoredCell& base, Comparison& comparison) {
  const auto better = better_direction(run, comparison);
  if (better == Direction::neither) return;
  const auto own_samples = compared_samples(run, cell, comparison);
  const auto base_samples = compared_samples(run, base, comparison);
  const bool is_watched = run.looks() == Looks::any_number;
  if (own_samples.empty() || base_samples.empty()) return;
  if (!is_watched && trim_count(std::max(own_samples.size(), base_samples.size())) == 0) return;
  const double threshold = run.recipe.judging.threshold;
  const double margin = is_decided(comparison.verdict) ? 0 : threshold;

  const auto slow = find_slow_trials(own_samples, better, threshold);
  // A fixed number of trials cannot go on until one odd trial is shown to be chance, so it is taken to be.
  comparison.has_doubtful_tail = comparison.verdict != Verdict::worse && (is_watched || slow.slow.events > 1) &&
                                 may_be_often_slow(slow, find_slow_trials(base_samples, better, threshold), margin);

  const auto own = find_far_slower_trials(own_samples, better);
  const auto theirs = find_far_slower_trials(base_samples, better);
  comparison.baseline_has_doubtful_tail =
      comparison.verdict != Verdict::better && tail_does_harm(theirs, own, threshold);
  if (tail_does_harm(own, theirs, margin) && surely_exceeds(own.slow, theirs.slow))
    comparison.of_candidate = Bias::slow_trials;
  if (tail_does_harm(theirs, own, margin) && surely_exceeds(theirs.slow, own.slow))
    comparison.of_baseline = Bias::slow_trials;
}

// A verdict stands if it would be the same with each cell running only after itself.
void note_carry_over(const Run& run, std::size_t cell, std::size_t baseline, std::span<const CarryOver> carry_overs,
                     Comparison& comparison) {
  const auto found = std::ranges::find_if(carry_overs, [&](const CarryOver& each) {
    return each.metric == comparison.id && (each.cell == cell || each.cell == baseline);
  });
  if (found == carry_overs.end()) return;
  const double factor = found->correction_of(cell) / found->correction_of(baseline);
  comparison.carry_over_factor = static_cast<float>(factor);
  const auto& estimate = comparison.estimate;
  const bool still_differs =
      estimate.rose ? factor * estimate.low.value_or(0) > 1 : factor * estimate.high.value_or(HUGE_VAL) < 1;
  if (is_decided(comparison.verdict) && still_differs) return;
  const bool flatters_candidate = as_cost(factor - 1, better_direction(run, comparison)) > 0;
  (flatters_candidate ? comparison.of_candidate : comparison.of_baseline) = Bias::carry_over;
}

// What may flatter one side, whichever figure is compared.
class SideBias {
 public:
  SideBias(const Run& run, std::size_t cell, std::size_t other, std::optional<std::uint32_t> objective)
      : run_(run),
        cell_(cell),
        other_(other),
        objective_(objective),
        times_out_more_(times_out_more(run.cells[cell], run.cells[other])),
        lacks_records_(run.cells[cell].lacks_records()) {}

  void note(const Comparison& comparison, Bias& bias) const {
    const bool is_metric = comparison.kind == Comparison::Kind::metric;
    const auto id = comparison.id;
    if (is_metric && (id == objective_ || !run_.metrics[id].is_detail() || is_gated(run_, id))) {
      if (find_shortfall(run_, run_.cells[cell_], run_.cells[other_], id, Strictness::flattering))
        bias = Bias::less_work;
    }
    if (is_metric && run_.metrics[id].is_chief() && run_.cells[cell_].not_finite_trials(run_.metrics[id].name) > 0)
      bias = Bias::not_finite;
    if (times_out_more_) bias = Bias::timeouts;
    if (lacks_records_ && (!is_metric || follows_from_kernels(run_.metrics[id]))) bias = Bias::cut_recording;
  }

 private:
  const Run& run_;
  std::size_t cell_;
  std::size_t other_;
  std::optional<std::uint32_t> objective_;
  bool times_out_more_;
  bool lacks_records_;
};

}  // namespace

void withhold_biased(const Run& run, std::size_t cell, std::optional<std::uint32_t> objective,
                     std::span<const CarryOver> carry_overs, std::span<Comparison> comparisons) {
  const auto baseline = run.cells[cell].baseline;
  if (!baseline) return;
  const SideBias own(run, cell, *baseline, objective);
  const SideBias theirs(run, *baseline, cell, objective);
  for (auto& comparison : comparisons) {
    const bool is_metric = comparison.kind == Comparison::Kind::metric;
    note_slow_tails(run, run.cells[cell], run.cells[*baseline], comparison);
    if (is_metric) note_carry_over(run, cell, *baseline, carry_overs, comparison);
    own.note(comparison, comparison.of_candidate);
    theirs.note(comparison, comparison.of_baseline);
    // Lost records can move a rate either way, unlike a sum.
    const bool is_rate = is_metric && run.metrics[comparison.id].role == MetricRole::counter;
    const auto accounts_for = [&](Bias bias, Verdict unharmed) {
      return bias != Bias::none && (comparison.verdict != unharmed || (is_rate && bias == Bias::cut_recording));
    };
    comparison.withheld =
        accounts_for(comparison.of_candidate, Verdict::worse) || accounts_for(comparison.of_baseline, Verdict::better);
    if (!comparison.withheld && (!comparison.has_doubtful_tail || comparison.verdict == Verdict::inconclusive))
      continue;
    // A gate may be tighter than the threshold, and a sure regression stays one if there are slow trials on top.
    comparison.significant &= !comparison.withheld && comparison.verdict == Verdict::same;
    comparison.verdict = Verdict::inconclusive;
    comparison.more_trials.reset();
  }
}

double untrimmed_harm(const Run& run, const StoredCell& cell, const Comparison& comparison) {
  const auto tail_of = [&](const StoredCell& side) {
    return find_far_slower_trials(compared_samples(run, side, comparison), better_direction(run, comparison));
  };
  return tail_of(cell).harm_against(tail_of(run.cells[cell.baseline.value_or(0)]));
}

}  // namespace aorta
