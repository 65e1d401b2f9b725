#include "core/store/yardsticks.hpp"

#include <cmath>

namespace aorta {
namespace {

// Batches that are drawn at random, or cut short at the end of an epoch, differ by less than this.
constexpr double least_change_in_work = 0.05;

bool differs_in_work(double one, double other) {
  return one > 0 && other > 0 && std::abs(one - other) > least_change_in_work * std::min(one, other);
}

// Twice the rows of half the length are the same work.
bool has_another_batch(const Run& run, const StoredCell& cell) {
  const auto own = cell.step_definition();
  const auto base = cell.baseline ? run.cells[*cell.baseline].step_definition() : std::nullopt;
  return own && base && own->kind == base->kind && differs_in_work(own->items, base->items) &&
         (own->values == 0 || differs_in_work(own->values, base->values));
}

// An epoch of half as many steps is likely one of twice the batch.
bool plans_other_steps(const Run& run, const StoredCell& cell) {
  const auto own = cell.step_definition();
  const auto base = cell.baseline ? run.cells[*cell.baseline].step_definition() : std::nullopt;
  return own && base && own->items == 0 && differs_in_work(own->planned_steps, base->planned_steps);
}

bool is_named_by_the_recipe(const Judging& judging, const std::string& name) {
  return name == judging.objective || name == judging.second_objective ||
         std::ranges::count(judging.gates, name, &Gate::metric) > 0;
}

void add_benchmark_mean(Run& run) {
  std::vector<StoredTrial*> trials;
  std::vector<std::uint32_t> common;
  for (std::uint32_t id = 0; id < run.metrics.size(); ++id) {
    if (run.metrics[id].name.starts_with(benchmark_prefix)) common.push_back(id);
  }
  if (common.size() < 2) return;
  const auto mean = run.metric_id({benchmark_mean_metric, "ns", Direction::lower, MetricRole::printed});
  for (auto& cell : run.cells) {
    for (auto& trial : cell.trials) {
      std::erase_if(trial.metrics, [&](const auto& figure) { return figure.first == mean; });
      const auto gave = [&](std::uint32_t id) { return trial.metric(id) > 0; };
      if (trial.is_sample() && std::ranges::any_of(common, gave)) trials.push_back(&trial);
    }
  }
  for (const auto* trial : trials)
    std::erase_if(common, [&](std::uint32_t id) { return trial->metric(id).value_or(0) <= 0; });
  if (common.empty()) return;
  for (auto* trial : trials) {
    double logs = 0;
    for (const auto id : common) logs += std::log(trial->metric(id).value_or(1));
    trial->add_metric(mean, std::exp(logs / static_cast<double>(common.size())));
  }
}

}  // namespace

void settle_yardsticks(Run& run) {
  add_benchmark_mean(run);
  run.batches_differ =
      std::ranges::any_of(run.cells, [&](const StoredCell& cell) { return has_another_batch(run, cell); });
  run.batches_may_differ =
      std::ranges::any_of(run.cells, [&](const StoredCell& cell) { return plans_other_steps(run, cell); });
  const bool was_ended = run.recipe.steps > 0 && std::ranges::any_of(run.cells, [](const StoredCell& cell) {
                           return cell.step_definition().has_value();
                         });
  run.step_counts_differ |= was_ended && run.follows_steps;
  for (auto& metric : run.metrics) {
    if (run.batches_differ && metric.name == item_rate_metric) metric.role = MetricRole::printed;
    const bool is_total = metric.role == MetricRole::wall_time || metric.role == MetricRole::gpu_time;
    const bool is_of_a_step = metric.role == MetricRole::step_time || metric.name == step_gpu_time_metric;
    const bool is_unfair = (was_ended && is_total) || (run.batches_differ && (is_of_a_step || is_total)) ||
                           (run.batches_may_differ && !was_ended && is_of_a_step);
    if (is_unfair && !is_named_by_the_recipe(run.recipe.judging, metric.name)) metric.better = Direction::neither;
  }
}

}  // namespace aorta
