#include "core/store/windows.hpp"

#include <algorithm>

#include "core/store/phase_mix.hpp"
#include "support/averages.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

struct StepShape {
  double count;
  double launches;
  bool is_marked;
  double kernel_ns = 0;    // in the whole recording
  double left_out_ns = 0;  // of that
  double left_out_launches = 0;
};

bool is_near(double one, double other) { return std::abs(one - other) <= 0.1 * std::max(one, other); }

// Nothing unless most of the cell's recordings agree on a step. The others lose theirs.
std::optional<StepShape> agree_on_a_step(StoredCell& cell, std::size_t& recorded) {
  std::vector<StoredTrial*> with_steps;
  std::vector<double> counts;
  std::vector<double> launches;
  std::array<std::vector<double>, 3> outside;
  for (auto& trial : cell.trials) {
    if (!trial.is_sample() || trial.kernels.empty()) continue;
    ++recorded;
    if (trial.step_kernels.empty() || !trial.timeline || !trial.timeline->steps || trial.lost_records) continue;
    with_steps.push_back(&trial);
    counts.push_back(static_cast<double>(trial.timeline->steps->count));
    launches.push_back(trial.timeline->steps->launches);
    outside[0].push_back(trial.timeline->whole.parts[Cause::kernel]);
    outside[1].push_back(static_cast<double>(trial.timeline->steps->left_out_kernel_ns));
    outside[2].push_back(static_cast<double>(trial.timeline->steps->left_out_launches));
  }
  if (with_steps.empty()) return std::nullopt;
  StepShape shape{median_of(counts),     median_of(launches),   true,
                  median_of(outside[0]), median_of(outside[1]), median_of(outside[2])};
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

// Whether the kernels outside the steady steps take longer, by more than those inside would explain.
bool hides_growth(const StepShape& own, const StepShape& base) {
  constexpr double least_share = 0.05;  // of all the baseline's kernel time
  const double of_steps =
      ((own.kernel_ns - own.left_out_ns) / own.count) / ((base.kernel_ns - base.left_out_ns) / base.count);
  return base.left_out_ns > 0 &&
         own.left_out_ns - base.left_out_ns * std::max(1.0, of_steps) > least_share * base.kernel_ns;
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
    // More launches there are a longer warm-up, as of an autotuner. The same launches are the job's own work.
    if (is_near(own->count, base->count) && is_near(own->left_out_launches, base->left_out_launches) &&
        is_near(own->launches, base->launches) && hides_growth(*own, *base))
      return text_of("the work outside them takes longer in {}", run.cells[index].cell.name);
    if (run.kind == RunKind::comparison && hides_growth(*own, *base))
      run.add_caution(cautions::WorkOutsideTheSteps{run.cells[index].cell.name, own->left_out_ns, base->left_out_ns});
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
  auto obstacle = find_obstacle(run, has_steps);
  if (has_steps && !obstacle && !even_out_phases(run)) obstacle = "they have no kind of step in common";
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
      trial.add_metric(kernels, kernel_ns / 1e6);
      if (step) trial.add_metric(*step, trial.timeline->steps.value().parts.total() / 1e6);
    }
  }
}

}  // namespace aorta
