#include "core/model/steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/averages.hpp"

namespace aorta {

namespace {

// Steps beyond this are slow, going by the second half of the series.
double usual_limit(std::span<const double> steps) {
  const auto late = steps.last(std::max<std::size_t>(1, steps.size() / 2));
  const double usual = median_of({late.begin(), late.end()});
  return usual + std::max(4 * robust_deviation({late.begin(), late.end()}), 0.1 * std::abs(usual));
}

// Compiling or capturing a graph can wait for the second or third step, so an early step that dwarfs all later ones
// ends a warm-up too. Returns the position after the last of those, or 0.
std::size_t after_early_spike(std::span<const double> steps, double limit) {
  const auto early = std::max(std::min<std::size_t>(steps.size() / 2, 5), steps.size() / 4);
  double slowest_later = *std::ranges::max_element(steps.subspan(early));
  for (auto count = early; count > 0; --count) {
    if (steps[count - 1] > std::max(limit, 2 * slowest_later)) return count;
    slowest_later = std::max(slowest_later, steps[count - 1]);
  }
  return 0;
}

// How slow the slow steps are that keep coming, such as checkpoints. One alone may be an accident.
double recurring_level(std::span<const double> steps, double limit) {
  std::vector<double> slowest(2, limit);
  std::ranges::partial_sort_copy(steps, slowest, std::greater());
  return slowest[1] > limit ? slowest[1] : -HUGE_VAL;
}

std::size_t count_warmup(std::span<const double> steps) {
  const double limit = usual_limit(steps);
  const auto least = after_early_spike(steps, limit);
  auto count = least;
  while (count + 1 < steps.size() && steps[count] > limit) ++count;
  const double recurring = recurring_level(steps.subspan(count), limit);
  while (count > least && steps[count - 1] <= 1.25 * recurring) --count;
  return count;
}

double sum_of(std::span<const double> steps) { return std::accumulate(steps.begin(), steps.end(), 0.0); }

}  // namespace

SteadySteps find_steady_steps(std::span<const double> steps, std::size_t ranks) {
  if (ranks == 0 || steps.size() % ranks != 0) ranks = 1;
  const auto each = steps.size() / ranks;
  std::size_t warmup = 0;
  double sum = 0;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const auto own = steps.subspan(rank * each, each);
    const auto count = count_warmup(own);
    if (count == 0 && ranks > 1) return find_steady_steps(steps);  // their lines are mixed, or only one prints
    warmup += count;
    sum += sum_of(own.subspan(count));
  }
  return {warmup, sum / static_cast<double>(steps.size() - warmup)};
}

SteadySteps without_warmup(std::span<const double> steps, std::size_t warmup) {
  return {warmup, sum_of(steps.subspan(warmup)) / static_cast<double>(steps.size() - warmup)};
}

std::size_t warmup_before_counting(std::span<const double> steps) {
  // Caches and the optimizer's state are filled in these, and a few steps are too few to show it.
  constexpr std::size_t least_warmup = 2;
  return steps.empty() ? 0 : std::min(steps.size() - 1, std::max(least_warmup, count_warmup(steps)));
}

void add_steady_step_time(TrialResult& trial) {
  const auto& steps = trial.findings.step_times_ms;
  if (steps.empty()) return;
  const auto& source = or_none(trial.findings.step_definition);
  // Only a pattern finds the lines of every rank.
  const auto ranks = source.kind == StepKind::pattern ? static_cast<std::size_t>(or_none(trial.ranks).size) : 1;
  const auto settled = trial.findings.warmup_steps;
  auto steady = settled ? without_warmup(steps, *settled) : find_steady_steps(steps, ranks);
  const auto listed = static_cast<double>(steps.size() - steady.warmup);
  if (const auto& more = trial.findings.unlisted_steps; more.count > 0)
    steady.mean_ms = (steady.mean_ms * listed + more.sum_ms) / (listed + static_cast<double>(more.count));
  // A recipe may have a metric of this name of its own.
  if (!trial.metrics.add({steady_step_time_metric, "ms", Direction::lower, MetricRole::step_time}, steady.mean_ms))
    return;
  trial.warmup_steps = steady.warmup;
  auto& all = trial.metrics.all;
  const auto mean =
      std::ranges::find_if(all, [](const Metric& each) { return each.info.role == MetricRole::step_time; });
  if (mean + 1 != all.end()) std::rotate(mean + 1, all.end() - 1, all.end());
  if (source.items > 0 && steady.mean_ms > 0)
    trial.metrics.add({item_rate_metric, "/s", Direction::higher}, 1000 * source.items / steady.mean_ms);
}

}  // namespace aorta
