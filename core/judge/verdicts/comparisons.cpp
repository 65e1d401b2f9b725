#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/bias.hpp"
#include "core/store/windows.hpp"

#include <array>
#include <map>

namespace aorta {
namespace {

// Each kernel's time in each passing trial that recorded kernels. Where one is missing, it ran for 0 ns.
struct KernelTimes {
  Samples zeros;
  std::map<std::uint32_t, Samples> by_kernel;

  explicit KernelTimes(const StoredCell& cell,
                       std::vector<KernelSample> StoredTrial::*kernels = &StoredTrial::kernels) {
    std::vector<const StoredTrial*> trials;
    for (const auto& trial : cell.trials) {
      if (!trial.is_sample() || (trial.*kernels).empty()) continue;
      trials.push_back(&trial);
      zeros.push_back({trial.index, 0, trial.pairing});
    }
    for (std::size_t at = 0; at < trials.size(); ++at) {
      for (const auto& sample : trials[at]->*kernels)
        by_kernel.try_emplace(sample.kernel, zeros).first->second[at].value = sample.total_ns;
    }
  }

  const Samples& of(std::uint32_t kernel) const {
    const auto found = by_kernel.find(kernel);
    return found != by_kernel.end() ? found->second : zeros;
  }

  // Empty if no kernel is chosen.
  Samples sum_of(const std::vector<bool>& chosen) const {
    Samples sum;
    for (const auto& [kernel, samples] : by_kernel) {
      if (!chosen[kernel]) continue;
      if (sum.empty()) sum = zeros;
      for (std::size_t at = 0; at < sum.size(); ++at) sum[at].value += samples[at].value;
    }
    return sum;
  }
};

class Estimator {
 public:
  explicit Estimator(const Run& run) : run_(run) {
    for (const auto& gate : run.recipe.judging.gates) {
      auto& matches = gate_matches_.emplace_back();
      for (const auto& name : run.kernels) matches.push_back(gate.kernel && gate.kernel->found_in(name));
    }
  }

  bool is_gated_kernel(std::uint32_t kernel) const {
    return std::ranges::any_of(gate_matches_, [&](const std::vector<bool>& matches) { return matches[kernel]; });
  }

  std::vector<Comparison> estimate(const StoredCell& cell) {
    if (!cell.baseline) return {};
    const auto& base = run_.cells[*cell.baseline];
    for (std::uint32_t metric = 0; metric < run_.metrics.size(); ++metric)
      add(Comparison::Kind::metric, metric, metric_samples(base, metric), metric_samples(cell, metric));
    add_kernels(baseline_times_.try_emplace(*cell.baseline, base).first->second, KernelTimes(cell));
    if (gates_by_steps(run_)) {
      const KernelTimes own(cell, &StoredTrial::step_kernels);
      const KernelTimes of_base(base, &StoredTrial::step_kernels);
      for (const auto& [kernel, samples] : of_base.by_kernel)
        add(Comparison::Kind::step_kernel, kernel, samples, own.of(kernel));
    }
    comparisons_.shrink_to_fit();
    return std::exchange(comparisons_, {});
  }

 private:
  void add(Comparison::Kind kind, std::uint32_t id, const Samples& baseline, const Samples& candidate) {
    if (baseline.empty() || candidate.empty()) return;
    comparisons_.push_back({kind, id, estimate_ratio(baseline, candidate, run_.looks())});
  }

  void add_kernels(const KernelTimes& base, const KernelTimes& candidate) {
    for (const auto& [kernel, samples] : base.by_kernel)
      add(Comparison::Kind::kernel, kernel, samples, candidate.of(kernel));
    for (const auto& [kernel, samples] : candidate.by_kernel) {
      if (!base.by_kernel.contains(kernel)) add(Comparison::Kind::kernel, kernel, base.zeros, samples);
    }
    for (std::uint32_t gate = 0; gate < gate_matches_.size(); ++gate) {
      add(Comparison::Kind::kernel_gate, gate, base.sum_of(gate_matches_[gate]), candidate.sum_of(gate_matches_[gate]));
    }
  }

  const Run& run_;

  std::vector<std::vector<bool>> gate_matches_;
  std::map<std::size_t, KernelTimes> baseline_times_;
  std::vector<Comparison> comparisons_;
};

Verdict verdict_of(const Run& run, const Comparison& comparison) {
  const auto& estimate = comparison.estimate;
  if (estimate.is_within(run.recipe.judging.threshold)) return Verdict::same;
  const auto better = better_direction(run, comparison);
  if (!comparison.significant || better == Direction::neither) return Verdict::inconclusive;
  return estimate.rose == (better == Direction::higher) ? Verdict::better : Verdict::worse;
}

enum class Family { objective, gates, gated_kernels, metrics, details, step_kernels };

Family family_of(const Run& run, const Comparison& comparison, std::optional<std::uint32_t> objective,
                 const Estimator& estimator) {
  if (comparison.kind == Comparison::Kind::kernel_gate) return Family::gates;
  if (comparison.kind == Comparison::Kind::step_kernel) return Family::step_kernels;
  if (comparison.kind == Comparison::Kind::kernel)
    return estimator.is_gated_kernel(comparison.id) ? Family::gated_kernels : Family::details;
  if (comparison.id == objective) return Family::objective;
  if (is_gated(run, comparison.id)) return Family::gates;
  return run.metrics[comparison.id].is_detail() ? Family::details : Family::metrics;
}

// The rest of the promised 5% is a margin for trimmed statistics, which stray from Student's in the tails. A single
// comparison does not get that far out, and few trials are not trimmed.
double alpha_of(Family family, const std::vector<Comparison*>& members, Looks looks) {
  if (family == Family::gated_kernels) return thresholds::gated_kernels_alpha;
  const auto is_trimmed = [](const Comparison* each) { return trim_count(each->estimate.trials) > 0; };
  const bool needs_margin =
      members.size() > 1 && (looks == Looks::any_number || std::ranges::any_of(members, is_trimmed));
  if (needs_margin || (family != Family::objective && family != Family::gates)) return thresholds::family_alpha;
  // The bound of a confidence sequence is for a sweep that never ends, which is margin enough.
  return looks == Looks::any_number ? thresholds::false_alarm_rate : thresholds::plain_family_alpha;
}

void decide(const Run& run, const std::vector<Comparison*>& family, double alpha) {
  std::vector<double> p_values;
  p_values.reserve(family.size());
  for (const auto* comparison : family) p_values.push_back(comparison->estimate.p);
  const auto rejected = holm_rejections(p_values, alpha);
  const TrialPlanner planner(family.size(), alpha, run.recipe.judging.threshold);
  for (std::size_t at = 0; at < family.size(); ++at) {
    auto& comparison = *family[at];
    comparison.significant = rejected[at];
    comparison.stands_alone = p_values[at] <= alpha / static_cast<double>(family.size());
    comparison.verdict = verdict_of(run, comparison);
    if (comparison.verdict == Verdict::inconclusive && !comparison.significant)
      comparison.more_trials = planner.more_trials(comparison.estimate);
  }
}

}  // namespace

bool gates_by_steps(const Run& run) {
  return run.recipe.judging.fail_on_regression && run.follows_steps && (!run.is_filtered || run.step_counts_differ);
}

bool is_gated(const Run& run, std::uint32_t metric) {
  return std::ranges::count(run.recipe.judging.gates, run.metrics[metric].name, &Gate::metric) > 0;
}

TrialAdvice advice_on_trials(const Run& run) {
  if (run.kind != RunKind::sweep) return TrialAdvice::one_sweep;
  if (run.recipe.steering.until_settled) return TrialAdvice::none;
  const bool keeps_servers = run.recipe.service && run.recipe.service->restart == Restart::never;
  return keeps_servers ? TrialAdvice::more_trials : TrialAdvice::trials_auto;
}

Direction better_direction(const Run& run, const Comparison& comparison) {
  if (comparison.kind != Comparison::Kind::metric) return Direction::lower;
  return run.metrics[comparison.id].better;
}

Samples metric_samples(const StoredCell& cell, std::uint32_t metric) {
  Samples samples;
  for (const auto& trial : cell.trials) {
    if (const auto value = trial.metric(metric); value && trial.is_sample())
      samples.push_back({trial.index, *value, trial.pairing});
  }
  return samples;
}

bool could_give(const Run& run, const StoredTrial& trial, const MetricInfo& metric) {
  const bool is_recorded = follows_from_kernels(metric) || is_of_recorded_steps(run, metric);
  return trial.is_sample() && !trial.is_screening &&
         (trial.profiled_metrics ? is_recorded : !is_recorded || run.recipe.profile_trials == 0);
}

Incidence trials_without(const Run& run, const StoredCell& cell, std::uint32_t metric) {
  Incidence silent;
  for (const auto& trial : cell.trials) {
    if (!could_give(run, trial, run.metrics[metric]) || trial.lost_records) continue;
    ++silent.trials;
    silent.events += trial.metric(metric) ? 0 : 1;
  }
  return silent;
}

std::vector<std::vector<Comparison>> compare_cells(const Run& run, std::optional<std::uint32_t> objective,
                                                   std::span<const CarryOver> carry_overs) {
  Estimator estimator(run);
  std::vector<std::vector<Comparison>> by_cell;
  std::map<Family, std::vector<Comparison*>> families;
  for (const auto& cell : run.cells) {
    for (auto& comparison : by_cell.emplace_back(estimator.estimate(cell)))
      families[family_of(run, comparison, objective, estimator)].push_back(&comparison);
  }
  for (const auto& [family, members] : families) decide(run, members, alpha_of(family, members, run.looks()));
  for (std::size_t cell = 0; cell < by_cell.size(); ++cell)
    withhold_biased(run, cell, objective, carry_overs, by_cell[cell]);
  return by_cell;
}

Incidence failed_trials(const StoredCell& cell) {
  const auto failed = cell.count(TrialVerdict::fail);
  return {failed, failed + cell.count(TrialVerdict::pass)};
}

std::vector<FailureRate> compare_failure_rates(const Run& run) {
  std::vector<FailureRate> rates;
  for (const auto& cell : run.cells) rates.push_back({failed_trials(cell)});
  std::vector<FailureRate*> tested;
  std::vector<double> p_values;
  for (std::size_t index = 0; index < rates.size(); ++index) {
    const auto baseline = run.cells[index].baseline;
    if (!baseline) continue;
    auto& rate = rates[index];
    rate.baseline = rates[*baseline].own;
    if (rate.baseline.trials == 0 || rate.own.trials == 0 || rate.baseline.events + rate.own.events == 0) continue;
    rate.p = p_values.emplace_back(rates_differ_p(rate.baseline, rate.own));
    tested.push_back(&rate);
  }
  const auto rejected = holm_rejections(p_values, thresholds::false_alarm_rate);
  for (std::size_t index = 0; index < tested.size(); ++index) tested[index]->significant = rejected[index];
  return rates;
}

}  // namespace aorta
