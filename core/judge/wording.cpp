#include "core/judge/wording.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/metrics.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {

std::string noun_of(const MetricInfo& metric) {
  if (metric.role == MetricRole::step_time)
    return metric.name == steady_step_time_metric ? "steady step time" : "mean step time";
  if (metric.role == MetricRole::gpu_time) return "GPU time";
  return metric.role == MetricRole::wall_time ? "wall time" : metric.name;
}

std::string describe_amount(const Estimate& estimate, const MetricInfo& metric) {
  const auto noun = noun_of(metric);
  if (!estimate.ratio) return text_of("{} {} against 0", noun, significant(estimate.candidate));
  const auto points = [](double ratio) { return 100 * std::abs(ratio - 1); };
  const int decimals = interval_decimals(estimate.low.value_or(0), estimate.high.value_or(0));
  const auto* way = metric.is_time() ? (estimate.rose ? "more" : "less") : (estimate.rose ? "higher" : "lower");
  auto text = text_of("{:.{}f}% {} {}", points(*estimate.ratio), decimals, way, noun);
  if (!estimate.low || !estimate.high) return text;
  const auto [least, most] = std::minmax({points(*estimate.low), points(*estimate.high)});
  return text + text_of(" ({0:.{2}f} to {1:.{2}f})", least, most, decimals);
}

std::string describe_change(const Estimate& estimate, const MetricInfo& metric) {
  if (!estimate.ratio) return describe_amount(estimate, metric);
  return text_of("{} {}", noun_of(metric), change_text(estimate.ratio, estimate.low, estimate.high));
}

std::string describe_shortfall(const Shortfall& shortfall) {
  using Lacking = Shortfall::Lacking;
  const auto& rival = shortfall.rival;
  const auto who = shortfall.short_trials == shortfall.trials
                       ? "it"
                       : text_of("{} of its {} trials", shortfall.short_trials, shortfall.trials);
  if (shortfall.lacking == Lacking::kernels) return text_of("{} launched no kernel, unlike {}", who, rival);
  if (shortfall.lacking == Lacking::metrics) return text_of("{} gave none of the metrics, unlike {}", who, rival);
  return text_of("{0} {1} {2} where {3} {1} {4:.0f}", who,
                 shortfall.lacking == Lacking::printed_steps ? "printed" : "recorded",
                 count_of(static_cast<std::size_t>(shortfall.own_count), "step"), rival, shortfall.rival_count);
}

const char* advice_on_trials(const Run& run) {
  if (run.kind != RunKind::sweep) return " As cells of one sweep, --trials auto would run them until it is settled.";
  if (run.recipe.steering.until_settled) return "";
  if (run.recipe.service && run.recipe.service->restart == Restart::never) return " More --trials would settle it.";
  return " --trials auto runs until it is settled.";
}

const char* verdict_words(Verdict verdict, const MetricInfo& metric) {
  if (verdict == Verdict::same) return metric.is_time() ? "as fast" : "as good";
  if (verdict == Verdict::inconclusive || !metric.is_time()) return name_of(verdict);
  return verdict == Verdict::better ? "faster" : "slower";
}

}  // namespace aorta
