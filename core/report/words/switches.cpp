#include "core/report/words/switches.hpp"

#include "core/report/words/figures.hpp"
#include "core/report/words/findings.hpp"
#include "support/display.hpp"

namespace aorta {
namespace {

std::string describe_costs(const TriedSwitch& tried) {
  constexpr double least_bytes = 50e6;
  constexpr double least_seconds = 1;
  Strings costs;
  if (tried.more_gpu_memory_bytes > least_bytes)
    costs.push_back(text_of("{:.1f} GB more GPU memory", tried.more_gpu_memory_bytes / 1e9));
  if (tried.more_start_up_s > least_seconds) costs.push_back(text_of("{:.0f} s more to start", tried.more_start_up_s));
  return costs.empty() ? "kept" : "kept; it takes " + list_words(costs, 2);
}

}  // namespace

std::string describe_speed_up(const SwitchReview& review) {
  if (review.tried.empty()) return "No switch was worth trying, so the job stays as it is.";
  if (review.leader == 0) return "No switch proved out, so the job stays as it is.";
  if (!review.outcome || !review.outcome->ratio)
    return "The kept switches have not yet been timed against the original on fresh trials.";
  const auto& outcome = *review.outcome;
  const double speed_up = 1 / *outcome.ratio;
  const auto times = [&](double factor) { return text_of("{:.{}f}", factor, speed_up < 2 ? 2 : 1); };
  const auto interval =
      outcome.low && outcome.high ? text_of(" ({} to {})", times(1 / *outcome.high), times(1 / *outcome.low)) : "";
  return text_of("With the kept switches the job is {} times as fast{}{}: a step takes {} against {}, in {} a side.",
                 times(speed_up), interval, outcome.high && *outcome.high < 1 ? "" : ", which could be chance",
                 rough_duration(1e6 * outcome.candidate), rough_duration(1e6 * outcome.baseline),
                 count_of(outcome.trials, "fresh trial"));
}

std::string describe_tried_switch(const TriedSwitch& tried) {
  switch (tried.verdict) {
    case SwitchVerdict::better: return describe_costs(tried);
    case SwitchVerdict::same: return "no faster";
    case SwitchVerdict::worse: return "slower";
    case SwitchVerdict::no_effect: return "it had no effect on this program";
    case SwitchVerdict::fails: return "the job failed: " + abbreviate(tried.failure, 160);
    case SwitchVerdict::out_of_memory: return "the job ran out of memory";
    case SwitchVerdict::differs: return "rejected: " + describe_difference(or_none(tried.difference));
    case SwitchVerdict::unchecked: return "faster, but it changes rounding, and the job gives no result to compare";
    case SwitchVerdict::inconclusive: break;
  }
  return "not shown to be faster";
}

std::string describe_edit(const TriedSwitch& tried, const Switch& remedy) {
  auto where = tried.where.value_or(Where());
  where.through.clear();
  const auto source = describe_source(where);
  return source.empty() ? remedy.edit : text_of("{} Its cost shows at {}.", remedy.edit, source);
}

}  // namespace aorta
