#include "core/judge/causes/counter_changes.hpp"

#include <cmath>

#include "core/judge/thresholds.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_named = 2;

// A hit rate that goes from 2% to 1% has halved and explains nothing, so percentages are measured in points.
double size_of(const CounterChange& change) {
  const double scale = change.unit == "%" ? 100 : std::max(std::abs(change.before), std::abs(change.after));
  return std::abs(change.after - change.before) / scale;
}

}  // namespace

KernelFigures typical_kernel_figures(const StoredCell& cell) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<double>> samples;
  for (const auto& trial : cell.trials) {
    if (!trial.is_sample()) continue;
    for (const auto& figure : trial.kernel_figures) samples[{figure.kernel, figure.metric}].push_back(figure.value);
  }
  KernelFigures figures;
  for (auto& [key, values] : samples) {
    std::ranges::sort(values);
    figures[key.first][key.second] = {values.front(), percentile(values, 0.5), values.back()};
  }
  return figures;
}

void explain_by_counters(const Run& run, const StoredCell& candidate, const KernelFigures& before,
                         const KernelFigures& after, std::vector<KernelChange>& changes) {
  for (auto& change : changes) {
    const auto olds = before.find(change.replaces.value_or(change.kernel));
    const auto news = after.find(change.kernel);
    if (olds == before.end() || news == after.end()) continue;
    const double slowing = change.delta_ns() - change.from_calls_ns();
    for (const auto& [metric, now] : news->second) {
      const auto& info = run.metrics[metric];
      const auto* described = or_none(candidate.profile).metric(info.name);
      const auto old = olds->second.find(metric);
      if (old == olds->second.end() || described == nullptr || !described->is_cause ||
          info.better == Direction::neither)
        continue;
      const bool rose = now.least > old->second.most;
      const bool worsened = rose == (info.better == Direction::lower);
      if ((!rose && now.most >= old->second.least) || !(worsened ? slowing > 0 : slowing < 0)) continue;
      CounterChange moved{info.name, described->title, info.unit, old->second.median, now.median};
      if (size_of(moved) >= thresholds::least_counter_change) change.counters.push_back(std::move(moved));
    }
    std::ranges::stable_sort(change.counters, std::greater(), size_of);
    if (change.counters.size() > most_named) change.counters.resize(most_named);
  }
}

}  // namespace aorta
