#pragma once

#include "core/judge/statistics/estimates.hpp"
#include "core/store/run.hpp"

namespace aorta {

// For each cell, its comparisons with its baseline on every metric and kernel. Each family of them has an error
// budget of its own: the objective, the gates, the other metrics, and the kernels with their counters and operators.
std::vector<std::vector<Comparison>> compare_cells(const Run& run, std::optional<std::uint32_t> objective,
                                                   std::span<const CarryOver> carry_overs = {});
// Among the trials that passed or failed.
Incidence failed_trials(const StoredCell& cell);
// One for each cell.
std::vector<FailureRate> compare_failure_rates(const Run& run);

bool is_gated(const Run& run, std::uint32_t metric);
// Whether --fail-on-regression takes kernels and GPU time from one steady step.
bool gates_by_steps(const Run& run);
// What would settle an inconclusive verdict of this run.
TrialAdvice advice_on_trials(const Run& run);

Direction better_direction(const Run& run, const Comparison& comparison);
Samples metric_samples(const StoredCell& cell, std::uint32_t metric);
// Whether the trial passed, and ran in a way that could give the metric: some run bare, and some under profilers.
bool could_give(const Run& run, const StoredTrial& trial, const MetricInfo& metric);
// Of the trials that could have given it and have whole recordings, those that did not.
Incidence trials_without(const Run& run, const StoredCell& cell, std::uint32_t metric);

}  // namespace aorta
