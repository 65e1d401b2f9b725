#include "core/judge/verdicts/objective.hpp"

#include <algorithm>

#include "core/judge/verdicts/comparisons.hpp"
#include "core/store/yardsticks.hpp"

namespace aorta {

namespace {

// The printed steps, the declared metrics that have a direction, the recorded steps, GPU time, wall time.
std::vector<std::uint32_t> default_order(const Run& run) {
  std::vector<std::uint32_t> order;
  const auto add = [&](MetricRole role, std::string_view name = {}) {
    for (std::uint32_t id = 0; id < run.metrics.size(); ++id) {
      const auto& metric = run.metrics[id];
      if (metric.role == role && metric.better != Direction::neither && (name.empty() || metric.name == name))
        order.push_back(id);
    }
  };
  // Steps that the user has not asked for by a pattern come after the metrics that they have declared.
  if (run.recipe.step_time_regex) {
    add(MetricRole::step_time, steady_step_time_metric);
    add(MetricRole::step_time);
  }
  for (const auto& declared : run.recipe.metrics) add(MetricRole::printed, declared.name);
  if (run.batches_differ) add(MetricRole::printed, item_rate_metric);
  add(MetricRole::printed, benchmark_mean_metric);
  // A filter asks for the time of some kernels.
  if (!run.steps_are_recorded && !run.is_filtered) add(MetricRole::step_time, steady_step_time_metric);
  add(MetricRole::printed);
  if (run.recipe.profile_trials > 0 && !run.steps_are_recorded) add(MetricRole::step_time, steady_step_time_metric);
  // Bare trials have no recording.
  if (run.recipe.profile_trials > 0) add(MetricRole::wall_time);
  // A filter asks for the time of some kernels, and a step is that of all.
  if (!run.is_filtered) add(MetricRole::step_time);
  if (run.step_counts_differ) add(MetricRole::other, step_gpu_time_metric);
  add(MetricRole::gpu_time);
  add(MetricRole::step_time, steady_step_time_metric);
  add(MetricRole::wall_time);
  return order;
}

}  // namespace

std::optional<std::uint32_t> choose_objective(const Run& run) {
  if (const auto& named = run.recipe.judging.objective) {
    const auto id = run.find_metric(*named);
    return id && run.metrics[*id].better != Direction::neither ? id : std::nullopt;
  }
  const auto order = default_order(run);
  for (const bool must_compare : {true, false}) {
    for (const auto metric : order) {
      const auto has_it = [&](const StoredCell& cell) { return !metric_samples(cell, metric).empty(); };
      const auto will_do = [&](const StoredCell& cell) {
        return has_it(cell) && (!must_compare || (cell.baseline && has_it(run.cells[*cell.baseline])));
      };
      if (std::ranges::any_of(run.cells, will_do)) return metric;
    }
  }
  return order.empty() ? std::nullopt : std::optional(order.front());
}

std::optional<std::string> unusable_objective(const Run& run) {
  const auto& named = choose_objective(run) ? run.recipe.judging.second_objective : run.recipe.judging.objective;
  const auto id = run.find_metric(or_none(named));
  const bool has_direction = id && run.metrics[*id].better != Direction::neither;
  return has_direction || !run.has_passing_trial() ? std::nullopt : named;
}

}  // namespace aorta
