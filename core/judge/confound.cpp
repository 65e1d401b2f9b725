#include "core/judge/confound.hpp"

#include "support/format.hpp"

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

Confound judge_confound(const Run& run, std::size_t index, const std::vector<FailureRate>& rates) {
  const auto& cell = run.cells[index];
  const auto ratio = cell.baseline ? step_time_ratio(run, cell, run.cells[*cell.baseline]) : std::nullopt;
  const auto tag = [&]() -> std::string {
    if (cell.error) return "error";
    if (std::ranges::none_of(cell.trials, &StoredTrial::launched)) return "did_not_run";
    if (!cell.baseline) return "(baseline)";
    if (!ratio) return "n/a";
    if (*ratio > run.recipe.judging.confound_threshold) return text_of("speed (+{:.0f}%)", 100 * (*ratio - 1));
    return rates[index].rate() >= rates[*cell.baseline].rate() ? "no effect" : "-";
  };
  return {tag(), ratio};
}

}  // namespace aorta
