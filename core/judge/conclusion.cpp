#include "core/judge/conclusion.hpp"

#include <cmath>

#include "core/judge/bias.hpp"
#include "core/judge/causes.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"

namespace aorta {
namespace {

std::string describe_cause(const Run& run, const std::vector<KernelChange>& changes) {
  double total = 0;
  for (const auto& change : changes) total += change.delta_ns();
  const auto top =
      std::ranges::find_if(changes, [&](const KernelChange& change) { return change.delta_ns() * total > 0; });
  if (top == changes.end()) return "";

  const double share = top->delta_ns() / total;
  if (share < 0.1) return ", spread over many kernels";
  return text_of(", and {} of that is {}", share > 0.995 ? "all" : text_of("{:.0f}%", 100 * share),
                 describe_kernel_change(run, *top));
}

std::string describe_objective(const Run& run, const Comparison& comparison, const std::string& base,
                               const std::vector<KernelChange>& changes) {
  const auto& metric = run.metrics[comparison.id];
  const auto& estimate = comparison.estimate;
  const auto amount = describe_amount(estimate, metric);
  const auto change = describe_change(estimate, metric);
  const auto cause = metric.role == MetricRole::gpu_time ? describe_cause(run, changes) : "";
  const auto* words = verdict_words(comparison.verdict, metric);
  if (comparison.withheld)
    return text_of("gets no verdict against {}, because {}. What was measured gives {}.", base,
                   describe_bias(comparison), change);
  if (comparison.verdict == Verdict::same)
    return text_of("is {} as {}, within {:g}%: {}.", words, base, 100 * run.recipe.judging.threshold, change);
  if (is_decided(comparison.verdict)) return text_of("is {} than {}: {}{}.", words, base, amount, cause);
  if (!estimate.low) {
    const auto* verb = metric.is_time() ? "took" : "gave";
    if (estimate.ratio == 1)
      return text_of("{} the same {} as {}, in too few trials for a verdict.", verb, noun_of(metric), base);
    return text_of("{} {} than {}{}. {} a side cannot tell that from noise.", verb, amount, base, cause,
                   count_of(estimate.trials, "trial"));
  }
  if (comparison.has_doubtful_tail)
    return text_of(
        "against {} is inconclusive: its typical trials give {}, but some were much slower, and it is not yet clear "
        "how often that happens.{}",
        base, change, advice_on_trials(run));
  const bool fell_to_the_correction = !comparison.significant && (estimate.low > 1 || estimate.high.value_or(1) < 1);
  return text_of("against {} is inconclusive: {}{}.{}", base, change,
                 fell_to_the_correction ? ", which could be chance given all that was compared" : "",
                 advice_on_trials(run));
}

bool is_gpu_time(const Run& run, const Comparison& comparison) {
  return comparison.kind == Comparison::Kind::metric && run.metrics[comparison.id].role == MetricRole::gpu_time;
}

// Whether the kernels account for a change in the objective. They are summed over the whole trial, warm-up and all.
std::string describe_gpu_time(const Run& run, const Comparison& objective, std::span<const Comparison> comparisons,
                              const std::vector<KernelChange>& changes) {
  const auto gpu = std::ranges::find_if(comparisons, [&](const Comparison& each) { return is_gpu_time(run, each); });
  if (gpu == comparisons.end() || &*gpu == &objective || gpu->withheld || !gpu->estimate.ratio) return "";
  const auto& estimate = gpu->estimate;
  const bool is_time = run.metrics[objective.id].is_time();
  const auto change = change_text(estimate.ratio, estimate.low, estimate.high);
  if (gpu->verdict == Verdict::same)
    return text_of(" GPU time is unchanged, at {}{}.", change,
                   is_time ? ", so look at the host, copies and waits" : "");
  if (gpu->verdict == Verdict::inconclusive) return text_of(" GPU time is inconclusive, at {}.", change);
  if (gpu->verdict != objective.verdict) return text_of(" Summed over the whole trial, GPU time is {}.", change);
  const double share = (*estimate.ratio - 1) / (objective.estimate.ratio.value_or(HUGE_VAL) - 1);
  if (is_time && share < 0.5)
    return text_of(" GPU time is only {}, so look at the host, copies and waits too.", change);
  return text_of(" GPU time is {}{}.", change, describe_cause(run, changes));
}

// An interval that lies beyond the threshold belies "as fast", even if the correction leaves it inconclusive.
bool is_plainly_worse(const Run& run, const Comparison& comparison) {
  const double threshold = run.recipe.judging.threshold;
  const auto& estimate = comparison.estimate;
  return !comparison.withheld && estimate.rose == (better_direction(run, comparison) == Direction::lower) &&
         (estimate.low > 1 + threshold || (estimate.high && *estimate.high < 1 - threshold));
}

// The declared metrics and end-to-end times that tell another story than the objective.
std::string describe_contrary(const Run& run, std::optional<Verdict> verdict, std::optional<std::uint32_t> objective,
                              std::span<const Comparison> comparisons) {
  std::vector<const Comparison*> contrary;
  for (const auto& each : comparisons) {
    if (each.kind != Comparison::Kind::metric || each.id == objective) continue;
    const auto& metric = run.metrics[each.id];
    if (metric.role < MetricRole::printed || metric.better == Direction::neither) continue;
    if (metric.role == MetricRole::gpu_time && is_decided(verdict)) continue;  // describe_gpu_time has it
    if (is_decided(each.verdict) ? each.verdict != verdict : verdict == Verdict::same && is_plainly_worse(run, each))
      contrary.push_back(&each);
  }
  std::ranges::stable_partition(contrary, [](const Comparison* each) { return each->verdict != Verdict::better; });
  Strings amounts;
  for (const auto* each : contrary) amounts.push_back(describe_amount(each->estimate, run.metrics[each->id]));
  return amounts.empty() ? ""
                         : text_of(" {} {}.", verdict == Verdict::inconclusive ? "It does show" : "But it shows",
                                   list_words(amounts, 4));
}

// A kernel can change for certain while the total hides it.
std::string describe_hidden_kernel(const Run& run, std::span<const Comparison> comparisons) {
  const Comparison* largest = nullptr;
  const auto size = [](const Comparison& each) { return std::abs(each.estimate.candidate - each.estimate.baseline); };
  for (const auto& each : comparisons) {
    if (is_gpu_time(run, each) && is_decided(each.verdict)) return "";
    if (each.kind != Comparison::Kind::kernel || each.verdict < Verdict::better || each.estimate.ratio.value_or(0) == 0)
      continue;
    if (largest == nullptr || size(each) > size(*largest)) largest = &each;
  }
  if (largest == nullptr) return "";
  return text_of(" Still, {} takes {}.", short_kernel_name(run.kernels[largest->id], 80),
                 replace_all(describe_amount(largest->estimate, {.role = MetricRole::gpu_time}), "GPU ", ""));
}

// The spread of one run's steps is all that there is to show, and says nothing of the next run.
std::string describe_single_runs(const std::string& base, const TypicalTime& before, const TypicalTime& after) {
  const auto spread = [](const TypicalTime& time) {
    const auto& steps = or_none(time.median->steps);
    return steps.steady_count < 2 ? duration_text(time.mean.parts.total()) + " in one step"
                                  : text_of("{} +/- {} over {} steps", duration_text(time.mean.parts.total()),
                                            duration_text(steps.step_deviation_ns), steps.steady_count);
  };
  const double change = after.mean.parts.total() / before.mean.parts.total() - 1;
  return text_of("has steps {:.1f}% {} than those of {}: {}, against {}.", 100 * std::abs(change),
                 change < 0 ? "shorter" : "longer", base, spread(after), spread(before));
}

// Causes belong to a change that is certain, or that is all there is to go by.
bool calls_for_causes(const Comparison& objective) {
  return !objective.withheld && (is_decided(objective.verdict) || !objective.estimate.low);
}

std::string describe_causes(const Run& run, const Comparison& objective, const Explanation& found) {
  const auto& metric = run.metrics[objective.id];
  const auto& time = found.time;
  if (found.text.empty()) return "";
  const auto figures = text_of("{} against {}", duration_text(time.candidate_ns), duration_text(time.baseline_ns));
  if (run.steps_are_recorded && metric.name == steady_step_time_metric)
    return objective.estimate.low ? text_of(" Steps take {}. {}", figures, found.text) : " " + found.text;
  if (metric.is_time() && objective.estimate.rose != (time.candidate_ns > time.baseline_ns)) return "";
  if (time.is_of_a_step) return text_of(" In the recording a step takes {}. {}", figures, found.text);
  // The kernels' own sentence says more, where they are the cause.
  if (found.causes.front().cause == Cause::kernel || metric.role == MetricRole::gpu_time) return "";
  return text_of(" The recording spans {}. {}", figures, found.text);
}

// A total that goes the other way is start-up's, which the steps leave out.
std::string describe_left_out(const Run& run, const Comparison& objective, std::span<const Comparison> comparisons,
                              const TypicalTime& time) {
  const auto gpu = std::ranges::find_if(comparisons, [&](const Comparison& each) { return is_gpu_time(run, each); });
  const auto* of_a_step = find_comparison(comparisons, run.find_metric(step_gpu_time_metric));
  if (gpu == comparisons.end() || &*gpu == &objective || of_a_step == nullptr || !is_decided(gpu->verdict) ||
      gpu->estimate.rose == of_a_step->estimate.rose)
    return "";
  return text_of(" Summed over the whole trial, GPU time is {}, with {} launches outside the steady steps.",
                 change_text(gpu->estimate.ratio, gpu->estimate.low, gpu->estimate.high),
                 count_text(or_none(time.median->steps).left_out_launches));
}

std::string describe_failures(const FailureRate& rate, const FailureRate& base) {
  if (!rate.p) return "";
  const auto counts = text_of(" failed {} of {} against the baseline's {} of {}", rate.failed,
                              count_of(rate.valid, "trial"), base.failed, base.valid);
  if (rate.rate() == base.rate()) return counts + ".";
  return text_of("{}, a {} rate that {} (p = {:.2g}).", counts, rate.rate() < base.rate() ? "lower" : "higher",
                 rate.significant ? "is more than chance" : "could be chance", *rate.p);
}

std::string why_not_compared(const Run& run, const StoredCell& cell, const StoredCell& base,
                             std::optional<std::uint32_t> objective) {
  if (cell.error && cell.trials.empty()) return "its setup failed";
  if (cell.count(TrialVerdict::pass) == 0) return "it has no passing trial";
  if (base.error && base.trials.empty()) return "the baseline's setup failed";
  if (base.count(TrialVerdict::pass) == 0) return "the baseline has no passing trial";
  if (!objective && run.recipe.judging.objective)
    return text_of("'{}' cannot be the objective", *run.recipe.judging.objective);
  if (!objective) return "they have no measure of time in common";
  return text_of("{} gave no {}", metric_samples(cell, *objective).empty() ? "it" : "the baseline",
                 noun_of(run.metrics[*objective]));
}

}  // namespace

Conclusion conclude(const Run& run, std::size_t cell, const Judgement& judgement,
                    const std::vector<KernelChange>& changes, const std::vector<FailureRate>& rates) {
  const auto objective = judgement.objective;
  const auto& comparisons = judgement.cells[cell].comparisons;
  const auto& name = run.cells[cell].cell.name;
  const auto baseline = run.cells[cell].baseline.value_or(cell);
  const auto& base = run.cells[baseline].cell.name;
  const auto* compared = find_comparison(comparisons, objective);
  const auto counts = describe_failures(rates[cell], rates[baseline]);
  const auto failures = counts.empty() ? "" : " It" + counts;
  const bool fails_more = rates[cell].p && rates[cell].rate() > rates[baseline].rate();
  if (compared == nullptr) {
    return {.cell = name,
            .fails_more = fails_more,
            .text = text_of("{} cannot be timed against {}: {}.{}{}", name, base,
                            why_not_compared(run, run.cells[cell], run.cells[baseline], objective),
                            describe_contrary(run, std::nullopt, objective, comparisons), failures)};
  }
  const auto& before = judgement.cells[baseline].time;
  const auto& after = judgement.cells[cell].time;
  std::optional<Explanation> found;
  if (before && after && calls_for_causes(*compared)) found = explain_change(run, *before, *after, changes);
  const auto causes = found ? describe_causes(run, *compared, *found) : "";
  const bool is_single = before && after && found && !compared->estimate.low && run.steps_are_recorded &&
                         run.metrics[compared->id].name == steady_step_time_metric;

  // That a cell fails matters more than how fast it is when it does not.
  auto text = text_of(
      "{}{} {}", fails_more ? text_of("{}{} In its passing trials, ", name, counts) : "", name,
      is_single ? describe_single_runs(base, *before, *after) : describe_objective(run, *compared, base, changes));
  const auto plain_size = text.size();
  text += causes;
  if (is_single) text += " This is one run a side, which gives no verdict.";
  text += describe_contrary(run, compared->verdict, objective, comparisons);
  if (!is_decided(compared->verdict)) {
    text += describe_hidden_kernel(run, comparisons);
  } else {
    text += causes.empty() || !after ? describe_gpu_time(run, *compared, comparisons, changes)
                                     : describe_left_out(run, *compared, comparisons, *after);
  }
  const auto& broken = judgement.cells[cell].requirements.broken;
  const bool says_more = text.size() > plain_size || !counts.empty() || compared->withheld ||
                         (is_gpu_time(run, *compared) && is_decided(compared->verdict));
  if (!broken.empty()) text += text_of(" It breaks {}.", list_words(broken, 3));
  return {.cell = name,
          .verdict = compared->verdict,
          .metric = run.metrics[compared->id].name,
          .ratio = compared->estimate.ratio,
          .fails_more = fails_more,
          .withheld = compared->withheld,
          .text = fails_more ? text : text + failures,
          .causes = or_none(found).causes,
          .time = found ? std::optional(found->time) : std::nullopt,
          .says_more = says_more && broken.empty()};
}

std::optional<std::string> overview_of(const std::vector<Conclusion>& all, const MetricInfo& objective) {
  if (all.size() < 4) return std::nullopt;
  Strings counts;
  for (const auto verdict : std::initializer_list<std::optional<Verdict>>{
           Verdict::better, Verdict::worse, Verdict::same, Verdict::inconclusive, std::nullopt}) {
    const auto count = std::ranges::count(all, verdict, &Conclusion::verdict);
    if (count > 0)
      counts.push_back(text_of("{} {}", count, verdict ? verdict_words(*verdict, objective) : "not timed"));
  }
  auto text =
      text_of("Of {} cells against the baseline, by {}: {}.", all.size(), noun_of(objective), join(counts, ", "));
  const auto failing = std::ranges::count_if(all, &Conclusion::fails_more);
  if (failing > 0) text += text_of(" {} failed more often.", failing);
  return text;
}

}  // namespace aorta
