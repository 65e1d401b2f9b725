#include "core/judge/comparisons.hpp"

#include <array>
#include <map>

namespace aorta {
namespace {

// Each kernel's time in each passing trial that recorded kernels. Where one is missing, it ran for 0 ns.
struct KernelTimes {
  Samples zeros;
  std::map<std::uint32_t, Samples> by_kernel;

  explicit KernelTimes(const StoredCell& cell) {
    std::vector<const StoredTrial*> trials;
    for (const auto& trial : cell.trials) {
      if (!trial.is_sample() || trial.kernels.empty()) continue;
      trials.push_back(&trial);
      zeros.push_back({trial.index, 0});
    }
    for (std::size_t at = 0; at < trials.size(); ++at) {
      for (const auto& sample : trials[at]->kernels)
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

  std::vector<Comparison> estimate(const StoredCell& cell) {
    if (!cell.baseline) return {};
    const auto& base = run_.cells[*cell.baseline];
    for (std::uint32_t metric = 0; metric < run_.metrics.size(); ++metric)
      add(Comparison::Kind::metric, metric, metric_samples(base, metric), metric_samples(cell, metric));
    add_kernels(baseline_times_.try_emplace(*cell.baseline, base).first->second, KernelTimes(cell));
    comparisons_.shrink_to_fit();
    return std::exchange(comparisons_, {});
  }

 private:
  void add(Comparison::Kind kind, std::uint32_t id, const Samples& baseline, const Samples& candidate) {
    if (baseline.empty() || candidate.empty()) return;
    comparisons_.push_back({kind, id, estimate_ratio(baseline, candidate, run_.rounds_are_paired)});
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
  const double threshold = run.recipe.judging.threshold;
  if (estimate.low && estimate.high && *estimate.low >= 1 - threshold && *estimate.high <= 1 + threshold)
    return Verdict::same;
  const auto better = better_direction(run, comparison);
  if (!comparison.significant || better == Direction::neither) return Verdict::inconclusive;
  return estimate.rose == (better == Direction::higher) ? Verdict::better : Verdict::worse;
}

}  // namespace

Direction better_direction(const Run& run, const Comparison& comparison) {
  if (comparison.kind != Comparison::Kind::metric) return Direction::lower;
  return run.metrics[comparison.id].better;
}

Samples metric_samples(const StoredCell& cell, std::uint32_t metric) {
  Samples samples;
  for (const auto& trial : cell.trials) {
    if (const auto value = trial.metric(metric); value && trial.is_sample()) samples.push_back({trial.index, *value});
  }
  return samples;
}

std::vector<std::vector<Comparison>> compare_cells(const Run& run) {
  Estimator estimator(run);
  std::vector<std::vector<Comparison>> by_cell;
  std::vector<double> p_values;
  for (const auto& cell : run.cells) {
    for (const auto& comparison : by_cell.emplace_back(estimator.estimate(cell)))
      p_values.push_back(comparison.estimate.p);
  }
  if (p_values.empty()) return by_cell;
  const auto rejected = holm_rejections(p_values, family_alpha);
  const TrialPlanner planner(p_values.size(), run.recipe.judging.threshold);
  auto is_rejected = rejected.begin();
  for (auto& comparisons : by_cell) {
    for (auto& comparison : comparisons) {
      comparison.significant = *is_rejected++;
      comparison.verdict = verdict_of(run, comparison);
      if (comparison.verdict == Verdict::inconclusive && !comparison.significant)
        comparison.more_trials = planner.more_trials(comparison.estimate);
    }
  }
  return by_cell;
}

std::vector<FailureRate> compare_failure_rates(const Run& run) {
  std::vector<FailureRate> rates;
  for (const auto& cell : run.cells) {
    auto& rate = rates.emplace_back();
    rate.failed = cell.count(TrialVerdict::fail);
    rate.valid = rate.failed + cell.count(TrialVerdict::pass);
  }
  std::vector<FailureRate*> tested;
  std::vector<double> p_values;
  for (std::size_t index = 0; index < rates.size(); ++index) {
    const auto baseline = run.cells[index].baseline;
    if (!baseline) continue;
    const auto& base = rates[*baseline];
    auto& rate = rates[index];
    if (base.valid == 0 || rate.valid == 0 || base.failed + rate.failed == 0) continue;
    rate.p = p_values.emplace_back(rates_differ_p(base.failed, base.valid, rate.failed, rate.valid));
    tested.push_back(&rate);
  }
  const auto rejected = holm_rejections(p_values, 0.05);
  for (std::size_t index = 0; index < tested.size(); ++index) tested[index]->significant = rejected[index];
  return rates;
}

}  // namespace aorta
