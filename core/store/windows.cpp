#include "core/store/windows.hpp"

#include <algorithm>

#include "support/averages.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

struct StepShape {
  double count;
  double launches;
  bool is_marked;
};

bool is_near(double one, double other) { return std::abs(one - other) <= 0.1 * std::max(one, other); }

// Nothing unless most of the cell's recordings agree on a step. The others lose theirs.
std::optional<StepShape> agree_on_a_step(StoredCell& cell, std::size_t& recorded) {
  std::vector<StoredTrial*> with_steps;
  std::vector<double> counts;
  std::vector<double> launches;
  for (auto& trial : cell.trials) {
    if (!trial.is_sample() || trial.kernels.empty()) continue;
    ++recorded;
    if (trial.step_kernels.empty() || !trial.timeline || !trial.timeline->steps || trial.lost_records) continue;
    with_steps.push_back(&trial);
    counts.push_back(static_cast<double>(trial.timeline->steps->count));
    launches.push_back(trial.timeline->steps->launches);
  }
  if (with_steps.empty()) return std::nullopt;
  StepShape shape{median_of(counts), median_of(launches), true};
  const auto kept = std::ranges::count_if(with_steps, [&](StoredTrial* trial) {
    const auto& steps = trial->timeline->steps.value();
    // A pattern that comes as often as the program's own steps is as good as their markers.
    const auto own_steps = static_cast<double>(or_none(trial->step_definition).steps_run);
    shape.is_marked &=
        steps.source == StepOrigin::markers || std::abs(static_cast<double>(steps.count) - own_steps) < own_steps / 4;
    if (steps.source == StepOrigin::pattern && !is_near(steps.launches, shape.launches)) trial->step_kernels.clear();
    return !trial->step_kernels.empty();
  });
  return 2 * static_cast<std::size_t>(kept) > recorded ? std::optional(shape) : std::nullopt;
}

// A loop that does the same work in twice as many launches would seem to halve its step.
bool are_comparable(const StepShape& one, const StepShape& other) {
  constexpr double least_telling_launches = 20;
  return (one.is_marked && other.is_marked) || is_near(one.count, other.count) ||
         (std::abs(one.count - other.count) <= 1 && one.count > 4) ||
         (one.launches >= least_telling_launches && is_near(one.launches, other.launches));
}

std::optional<std::string> find_obstacle(Run& run, bool& has_steps) {
  std::vector<std::optional<StepShape>> shapes;
  std::optional<std::string> obstacle;
  for (auto& cell : run.cells) {
    std::size_t recorded = 0;
    has_steps |= shapes.emplace_back(agree_on_a_step(cell, recorded)).has_value();
    if (recorded > 0 && !shapes.back() && !obstacle) obstacle = text_of("none were found in {}", cell.cell.name);
  }
  for (std::size_t index = 0; index < run.cells.size() && !obstacle; ++index) {
    const auto baseline = run.cells[index].baseline.value_or(index);
    const auto& own = shapes[index];
    const auto& base = shapes[baseline];
    if (!own || !base) continue;
    run.step_counts_differ |= !is_near(own->count, base->count);
    if (are_comparable(*own, *base)) continue;
    obstacle = text_of("{} repeats its pattern {:g} times and {} {:g} times", run.cells[index].cell.name, own->count,
                       run.cells[baseline].cell.name, base->count);
  }
  return obstacle;
}

}  // namespace

bool is_of_recorded_steps(const Run& run, const MetricInfo& metric) {
  return run.follows_steps &&
         (metric.name == step_gpu_time_metric || (run.steps_are_recorded && metric.name == steady_step_time_metric));
}

void settle_windows(Run& run) {
  bool has_steps = false;
  const auto obstacle = find_obstacle(run, has_steps);
  if (has_steps && obstacle)
    run.warnings.push_back("whole recordings are compared and not their steps, because " + *obstacle);
  run.follows_steps = has_steps && !obstacle && !run.find_metric(step_gpu_time_metric);
  if (!run.follows_steps) return;
  run.steps_are_recorded = !run.find_metric(steady_step_time_metric) && !run.find_metric(step_time_metric);
  const auto step =
      run.steps_are_recorded
          ? std::optional(run.metric_id({steady_step_time_metric, "ms", Direction::lower, MetricRole::step_time}))
          : std::nullopt;
  const auto kernels = run.metric_id({step_gpu_time_metric, "ms", Direction::lower});
  for (auto& cell : run.cells) {
    for (auto& trial : cell.trials) {
      if (trial.step_kernels.empty() || trial.lost_records) continue;
      double kernel_ns = 0;
      for (const auto& each : trial.step_kernels) kernel_ns += each.total_ns;
      trial.metrics.emplace_back(kernels, kernel_ns / 1e6);
      if (step) trial.metrics.emplace_back(*step, trial.timeline->steps.value().parts.total() / 1e6);
    }
  }
}

}  // namespace aorta
