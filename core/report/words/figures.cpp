#include "core/report/words/figures.hpp"

#include <cmath>

#include "core/model/metrics.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string describe_requirement(const RequirementReading& reading) {
  if (reading.missing) return text_of("{} (it gave no {})", reading.condition, *reading.missing);
  Strings figures;
  if (reading.breaches.events > 0) {
    for (const auto& [name, value] : reading.first_breach)
      figures.push_back(std::isnan(value) ? "no finite " + name : text_of("{} {}", name, significant(value)));
    return text_of("{} (not in {}, such as one with {})", reading.condition, of_trials(reading.breaches),
                   join(figures, ", "));
  }
  for (const auto& [name, centre] : reading.typical)
    figures.push_back(text_of("{} is {}{}", name, significant(centre.value),
                              figure_text(centre.low) != figure_text(centre.high)
                                  ? text_of(", from {} to {}", figure_text(centre.low), figure_text(centre.high))
                                  : ""));
  return reading.condition + (figures.empty() ? "" : text_of(" ({})", join(figures, "; ")));
}

}  // namespace

std::string noun_of(const MetricInfo& metric) {
  if (metric.role == MetricRole::step_time)
    return metric.name == steady_step_time_metric ? "steady step time" : "mean step time";
  if (metric.role == MetricRole::gpu_time) return "GPU time";
  return metric.role == MetricRole::wall_time ? "wall time" : metric.name;
}

const char* verdict_words(Verdict verdict, const MetricInfo& metric) {
  if (verdict == Verdict::same) return metric.is_time() ? "as fast" : "as good";
  if (verdict == Verdict::inconclusive || !metric.is_time()) return name_of(verdict);
  return verdict == Verdict::better ? "faster" : "slower";
}

std::string with_unit(double value, const MetricInfo& metric) {
  return significant(value) + (metric.unit.empty() ? "" : " " + metric.unit);
}

std::string change_text(const Estimate& estimate) { return change_text(estimate.ratio, estimate.low, estimate.high); }

std::string of_trials(const Incidence& seen) {
  return text_of("{} of {}", seen.events, count_of(seen.trials, "trial"));
}

std::string describe_amount(const MetricChange& change) {
  return describe_amount(change.estimate, noun_of(change.metric), change.metric.is_time());
}

std::string describe_amount(const Estimate& estimate, std::string_view noun, bool is_time) {
  if (!estimate.ratio) return text_of("{} {} against 0", noun, significant(estimate.candidate));
  const auto points = [](double ratio) { return 100 * std::abs(ratio - 1); };
  const int decimals = interval_decimals(estimate.low.value_or(0), estimate.high.value_or(0));
  const auto* way = is_time ? (estimate.rose ? "more" : "less") : (estimate.rose ? "higher" : "lower");
  auto text = text_of("{:.{}f}% {} {}", points(*estimate.ratio), decimals, way, noun);
  if (!estimate.low || !estimate.high) return text;
  const auto [least, most] = std::minmax({points(*estimate.low), points(*estimate.high)});
  return text + text_of(" ({0:.{2}f} to {1:.{2}f})", least, most, decimals);
}

std::string describe_change(const MetricChange& change) {
  if (!change.estimate.ratio) return describe_amount(change);
  return text_of("{} {}", noun_of(change.metric), change_text(change.estimate));
}

std::string describe_withholding(const Withholding& withholding) {
  const char* side = withholding.of_baseline ? "the baseline" : "it";
  switch (withholding.bias) {
    case Bias::cut_recording:
      return text_of("{} recordings are cut short", withholding.of_baseline ? "the baseline's" : "its");
    case Bias::timeouts: return text_of("{} timed out more often", side);
    case Bias::less_work: return text_of("{} did less work", side);
    case Bias::not_finite: return text_of("{} gave NaN or infinity in some trials", side);
    case Bias::carry_over: return "a trial's figure depends on which cell ran before it";
    case Bias::slow_trials:
    case Bias::none: break;
  }
  return text_of("{} has more trials that are far slower than the rest", side);
}

std::string describe_shortfall(const Shortfall& shortfall) {
  const auto& rival = shortfall.rival;
  const auto [short_ones, trials] = shortfall.short_trials;
  const auto who = short_ones == trials ? "it" : text_of("{} of its {} trials", short_ones, trials);
  if (shortfall.lacking == SignOfWork::kernels) return text_of("{} launched no kernel, unlike {}", who, rival);
  if (shortfall.lacking == SignOfWork::metrics) return text_of("{} gave none of the metrics, unlike {}", who, rival);
  return text_of("{0} {1} {2} where {3} {1} {4:.0f}", who,
                 shortfall.lacking == SignOfWork::printed_steps ? "printed" : "recorded",
                 count_of(static_cast<std::size_t>(shortfall.own_count), "step"), rival, shortfall.rival_count);
}

Strings describe_requirements(const RequirementReadings& readings) {
  Strings texts;
  for (const auto& reading : readings) texts.push_back(describe_requirement(reading));
  return texts;
}

std::string list_requirements(const RequirementReadings& readings) {
  return list_words(describe_requirements(readings), 3);
}

const char* describe_advice(TrialAdvice advice) {
  switch (advice) {
    case TrialAdvice::one_sweep: return " As cells of one sweep, --trials auto would run them until it is settled.";
    case TrialAdvice::more_trials: return " More --trials would settle it.";
    case TrialAdvice::trials_auto: return " --trials auto runs until it is settled.";
    case TrialAdvice::none: break;
  }
  return "";
}

std::string describe_difference(const ResultDifference& difference) {
  const auto name =
      difference.output == "stdout" ? "output" : replace_all(printable(difference.output), "file:", "file ");
  const auto place =
      text_of("{} {}{}", name_of(difference.unit), difference.place, difference.is_or_later ? " or later" : "");
  switch (difference.parting) {
    case Parting::missing: return text_of("it gave no {}, and the baseline did", name);
    case Parting::shorter: return text_of("its {} ends at {}, and the baseline's goes on", name, place);
    case Parting::longer: return text_of("its {} goes on after {}, where the baseline's ends", name, place);
    case Parting::words: return text_of("its {} first differs from the baseline's at {}", name, place);
    case Parting::number: break;
  }
  auto limit = text_of("{:.2g} is allowed", difference.allowed);
  if (difference.allowed == 0)
    limit = difference.baseline_trials > 1 ? "the baseline's trials agree exactly"
                                           : "one trial of the baseline shows no noise to allow for";
  if (difference.tolerance) limit = text_of("{:g}% is allowed", 100 * *difference.tolerance);
  // As many digits as it takes to tell the two apart.
  int digits = 4;
  while (digits < 17 &&
         text_of("{:.{}g}", difference.value, digits) == text_of("{:.{}g}", difference.baseline_value, digits))
    ++digits;
  return text_of("its {} first differs from the baseline's at {}: {:.{}g} against {:.{}g}, where {}", name, place,
                 difference.value, digits, difference.baseline_value, digits, limit);
}

std::string describe_step_definition(const StepDefinition& source) {
  if (source.is_clock()) return source.name + ", timed inside the program";
  if (source.kind != StepKind::log) return "what step_time_regex matches";
  const auto bar = source.bar.substr(0, source.bar.find_last_not_of(": ") + 1);
  return text_of("one that {} logs{}", source.name, bar.empty() ? "" : text_of(" in the bar '{}'", bar));
}

}  // namespace aorta
