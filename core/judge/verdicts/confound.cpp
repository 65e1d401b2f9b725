#include "core/judge/verdicts/confound.hpp"

namespace aorta {
namespace {

// A failed trial's wall time says when it died, not how fast it ran, so only printed steps and passing trials count.
std::optional<double> step_time_ratio(const Run& run, const StoredCell& cell, const StoredCell& base) {
  if (cell.printed_steps && base.printed_steps && base.printed_steps->mean > 0)
    return cell.printed_steps->mean / base.printed_steps->mean;
  const auto wall = run.find_metric(wall_time_metric);
  if (!wall || cell.printed_steps || base.printed_steps) return std::nullopt;
  const auto before = metric_samples(base, *wall);
  const auto after = metric_samples(cell, *wall);
  return before.empty() || after.empty() ? std::nullopt : estimate_ratio(before, after).ratio;
}

}  // namespace

Confound judge_confound(const Run& run, const StoredCell& cell, const FailureRate& failures) {
  const auto ratio = cell.baseline ? step_time_ratio(run, cell, run.cells[*cell.baseline]) : std::nullopt;
  const auto tag = [&] {
    if (cell.error) return ConfoundTag::error;
    if (std::ranges::none_of(cell.trials, &StoredTrial::launched)) return ConfoundTag::did_not_run;
    if (!cell.baseline) return ConfoundTag::baseline;
    if (!ratio) return ConfoundTag::no_timing;
    if (*ratio > run.recipe.judging.confound_threshold) return ConfoundTag::slower;
    return failures.own.share() >= failures.baseline.share() ? ConfoundTag::no_effect : ConfoundTag::helps;
  };
  return {tag(), ratio};
}

}  // namespace aorta
