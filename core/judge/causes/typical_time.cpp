#include "core/judge/causes/typical_time.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/judge/statistics/estimates.hpp"

namespace aorta {

std::optional<TypicalTime> typical_time(const Run& run, const StoredCell& cell) {
  const auto time_of = [&](const StoredTrial* trial) -> const Breakdown& {
    return run.follows_steps ? trial->timeline->steps.value() : trial->timeline->whole;
  };
  std::vector<const StoredTrial*> all;
  for (const auto& trial : cell.trials) {
    if (trial.is_sample() && trial.timeline && (!run.follows_steps || !trial.step_kernels.empty()))
      all.push_back(&trial);
  }
  if (all.empty()) return std::nullopt;
  std::ranges::stable_sort(all, {}, [&](const StoredTrial* trial) { return time_of(trial).parts.total(); });
  const auto kept = std::span(all).subspan(trim_count(all.size()), all.size() - 2 * trim_count(all.size()));
  const auto count = static_cast<double>(kept.size());

  TypicalTime typical{.trials = kept.size(), .median = all[all.size() / 2]->timeline.get()};
  std::map<std::uint32_t, KernelMean> kernels;
  for (const auto* trial : kept) {
    typical.mean.add(time_of(trial), 1 / count);
    for (const auto& each : trial->step_kernels) {
      kernels[each.kernel].calls += each.calls / count;
      kernels[each.kernel].total_ns += each.total_ns / count;
    }
  }
  if (run.follows_steps) typical.step_kernels.assign(kernels.begin(), kernels.end());

  const auto& steps = or_none(typical.median->steps);
  for (std::size_t at = 0; at < all_causes.size(); ++at) {
    const auto cause = all_causes.at(at);
    double squares = 0;
    for (const auto* trial : kept) squares += std::pow(time_of(trial).parts[cause] - typical.mean.parts[cause], 2);
    if (kept.size() > 1) {
      typical.errors[cause] = std::sqrt(squares / (count - 1) / count);
    } else if (run.follows_steps && at < steps.part_deviations_ns.size()) {
      typical.errors[cause] = steps.part_deviations_ns[at] / std::sqrt(static_cast<double>(steps.steady_count));
    }
  }
  return typical;
}

}  // namespace aorta
