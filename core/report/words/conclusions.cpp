#include "core/report/words/conclusions.hpp"

#include <cmath>

#include "core/report/words/causes.hpp"
#include "core/report/words/figures.hpp"
#include "core/report/words/findings.hpp"
#include "core/report/words/gates.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// ", and 98% of that is gemm, whose calls are slower"
std::string describe_chief_kernel(const std::optional<ChiefKernel>& chief) {
  if (!chief) return "";
  if (!chief->kernel) return ", spread over many kernels";
  return text_of(", and {} of that is {}", chief->share > 0.995 ? "all" : text_of("{:.0f}%", 100 * chief->share),
                 describe_kernel_change(*chief->kernel));
}

std::string describe_obstacle(const NotCompared& why) {
  const auto* side = why.of_baseline ? "the baseline" : "it";
  switch (why.obstacle) {
    case Obstacle::setup_failed: return why.of_baseline ? "the baseline's setup failed" : "its setup failed";
    case Obstacle::no_passing_trial: return text_of("{} has no passing trial", side);
    case Obstacle::no_figure: return text_of("{} gave no {}", side, noun_of(why.metric));
    case Obstacle::unusable_objective: return text_of("'{}' cannot be the objective", why.metric.name);
    case Obstacle::started_ahead:
      return "trials that were started ahead have no wall time. Run them again with --ahead 0 --fresh";
    case Obstacle::no_common_measure: break;
  }
  return "they have no measure of time in common";
}

// Whether the profiler changes the size of the difference by more than a reader would overlook.
bool is_distorted(const Conclusion& conclusion) {
  if (!conclusion.unprofiled || !conclusion.explanation || conclusion.unprofiled->measured) return false;
  const double recorded = conclusion.explanation->time.candidate_ns / conclusion.explanation->time.baseline_ns;
  return std::abs(conclusion.unprofiled->ratio() - recorded) > std::max(0.02, 0.1 * std::abs(recorded - 1));
}

std::string describe_single_recordings(const Conclusion& conclusion) {
  const auto spread = [](const StepSpread& steps) {
    return steps.steps < 2 ? duration_text(steps.mean_ns) + " in one step"
                           : text_of("{} over {} steps", duration_text(steps.mean_ns, steps.deviation_ns), steps.steps);
  };
  const auto& before = or_none(conclusion.baseline_steps);
  const auto& after = or_none(conclusion.steps);
  const double change = after.mean_ns / before.mean_ns - 1;
  const auto* way = change < 0 ? "shorter" : "longer";
  if (is_distorted(conclusion)) {
    const auto& bare = or_none(conclusion.unprofiled);
    const auto amount = bare.clear_change_ns() == 0 ? "as long as"
                                                    : text_of("{:.0f}% {} than", 100 * std::abs(bare.ratio() - 1),
                                                              bare.ratio() < 1 ? "shorter" : "longer");
    return text_of(
        "has steps about {} those of {} without the profiler: an estimated {} against {}. As recorded "
        "they are {}: {}, against {}.",
        amount, conclusion.baseline, rough_duration(bare.candidate_ns), rough_duration(bare.baseline_ns),
        std::abs(change) < 0.005 ? "as long" : text_of("{:.0f}% {}", 100 * std::abs(change), way), spread(after),
        spread(before));
  }
  return text_of("has steps {:.1f}% {} than those of {}: {}, against {}.", 100 * std::abs(change), way,
                 conclusion.baseline, spread(after), spread(before));
}

// What follows the cell's name.
std::string describe_outcome(const Conclusion& conclusion, double threshold) {
  const auto& base = conclusion.baseline;
  const auto& objective = or_none(conclusion.objective);
  const auto& [metric, estimate] = objective;
  const auto amount = describe_amount(objective);
  const auto change = describe_change(objective);
  const auto cause = metric.role == MetricRole::gpu_time ? describe_chief_kernel(conclusion.chief_kernel) : "";
  const auto* words = verdict_words(conclusion.verdict.value_or(Verdict::inconclusive), metric);
  const auto* verb = metric.is_time() ? "took" : "gave";
  const auto* advice = describe_advice(conclusion.advice);
  switch (conclusion.outcome) {
    case ObjectiveOutcome::not_compared:
      return text_of("cannot be timed against {}: {}.", base, describe_obstacle(or_none(conclusion.not_compared)));
    case ObjectiveOutcome::withheld:
      return text_of("gets no verdict against {}, because {}. What was measured gives {}.", base,
                     describe_withholding(or_none(conclusion.withheld)), change);
    case ObjectiveOutcome::same: return text_of("is {} as {}, within {:g}%: {}.", words, base, 100 * threshold, change);
    case ObjectiveOutcome::decided: return text_of("is {} than {}: {}{}.", words, base, amount, cause);
    case ObjectiveOutcome::too_few_trials:
      if (estimate.ratio == 1)
        return text_of("{} the same {} as {}, in too few trials for a verdict.", verb, noun_of(metric), base);
      return text_of("{} {} than {}{}. {} a side cannot tell that from noise.", verb, amount, base, cause,
                     count_of(estimate.trials, "trial"));
    case ObjectiveOutcome::single_recordings: return describe_single_recordings(conclusion);
    case ObjectiveOutcome::slow_trials:
      return text_of(
          "against {} is inconclusive: its typical trials give {}, but some were much slower, and it is not yet clear "
          "how often that happens.{}",
          base, change, advice);
    case ObjectiveOutcome::within_correction:
      return text_of("against {} is inconclusive: {}, which could be chance given all that was compared.{}", base,
                     change, advice);
    case ObjectiveOutcome::inconclusive: break;
  }
  return text_of("against {} is inconclusive: {}.{}", base, change, advice);
}

// Of two single recordings, the parts of the recorded step would then only tell the same again, in other figures.
bool is_explained_by_its_finding(const Conclusion& conclusion) {
  constexpr double least_share = 0.8;
  const auto& bare = conclusion.unprofiled;
  return conclusion.outcome == ObjectiveOutcome::single_recordings && bare && !conclusion.finding_changes.empty() &&
         conclusion.finding_changes.front().change_ns / (bare->candidate_ns - bare->baseline_ns) >= least_share;
}

// The time that the causes divide, and then the causes.
void add_explanation(const Conclusion& conclusion, Strings& sentences) {
  if (is_distorted(conclusion) && conclusion.outcome != ObjectiveOutcome::single_recordings &&
      conclusion.causes_of == CausesOf::objective)
    sentences.push_back(text_of("Without the profiler, that is an estimated {}.",
                                change_text(or_none(conclusion.unprofiled).ratio(), {}, {})));
  const auto& findings = conclusion.finding_changes;
  if (!findings.empty()) sentences.push_back(describe_finding_change(findings.front()));
  if (conclusion.causes_of == CausesOf::none || is_explained_by_its_finding(conclusion)) return;
  const auto& explanation = or_none(conclusion.explanation);
  const auto* opening = "Steps take";
  if (conclusion.causes_of == CausesOf::recorded_step) opening = "In the recording a step takes";
  if (conclusion.causes_of == CausesOf::whole_recording) opening = "The recording spans";
  if (conclusion.outcome != ObjectiveOutcome::single_recordings)
    sentences.push_back(text_of("{} {} against {}.", opening, duration_text(explanation.time.candidate_ns),
                                duration_text(explanation.time.baseline_ns)));
  if (conclusion.outcome == ObjectiveOutcome::single_recordings && !findings.empty())
    sentences.push_back(text_of("The recorded step differs by {}.",
                                duration_text(std::abs(explanation.time.candidate_ns - explanation.time.baseline_ns))));
  sentences.push_back(describe_causes(explanation, findings.empty() && !is_distorted(conclusion)));
}

std::string describe_contrary(const Conclusion& conclusion) {
  Strings amounts;
  for (const auto& each : conclusion.contrary) amounts.push_back(describe_amount(each));
  return text_of("{} {}.", conclusion.verdict == Verdict::inconclusive ? "It does show" : "But it shows",
                 list_words(amounts, 4));
}

std::string describe_gpu_time(const GpuTimeCheck& gpu, const Conclusion& conclusion) {
  const auto change = change_text(gpu.estimate);
  switch (gpu.part) {
    case GpuPart::unchanged:
      return text_of("GPU time is unchanged, at {}{}.", change,
                     or_none(conclusion.objective).metric.is_time() ? ", so look at the host, copies and waits" : "");
    case GpuPart::inconclusive: return text_of("GPU time is inconclusive, at {}.", change);
    case GpuPart::opposite: return text_of("Summed over the whole trial, GPU time is {}.", change);
    case GpuPart::outside_the_steps:
      return text_of("Summed over the whole trial, GPU time is {}, with {} launches outside the steady steps.", change,
                     count_text(gpu.launches_outside));
    case GpuPart::partial: return text_of("GPU time is only {}, so look at the host, copies and waits too.", change);
    case GpuPart::accounts_for_it: break;
  }
  return text_of("GPU time is {}{}.", change, describe_chief_kernel(conclusion.chief_kernel));
}

// What follows "It" or the cell's name.
std::string describe_failures(const FailureRate& rate) {
  const auto counts = text_of("failed {} against the baseline's {} of {}", of_trials(rate.own), rate.baseline.events,
                              rate.baseline.trials);
  if (rate.own.share() == rate.baseline.share()) return counts + ".";
  return text_of("{}, a {} rate that {} (p = {:.2g}).", counts, rate.is_higher() ? "higher" : "lower",
                 rate.significant ? "is more than chance" : "could be chance", rate.p.value_or(1));
}

std::string describe_chance_failures(const ChanceFailures& failures) {
  return text_of("passed {} against {} of {} in {}, which could be chance", of_trials(failures.passed),
                 failures.cleanest_passed.events, failures.cleanest_passed.trials, failures.cleanest);
}

// To follow "but".
std::string describe_flaw(const PassedOver& cell) {
  switch (cell.flaw) {
    case Flaw::requirement: return "it breaks " + list_requirements(cell.broken_requirements);
    case Flaw::other_results: return "its results differ from the baseline's";
    case Flaw::less_work: return describe_shortfall(or_none(cell.shortfall));
    case Flaw::not_finite: return "it gave NaN or infinity in some trials";
    case Flaw::failures:
      return text_of("only {} of its {} passed", cell.passed.events, count_of(cell.passed.trials, "trial"));
    case Flaw::cut_recording: return "its recordings are cut short";
    case Flaw::slow_trials: return "that hides its slow trials";
    case Flaw::carry_over: return "it owes that to the order of the trials";
    case Flaw::gate: return text_of("it trips the gate '{}'", name_of_gate(or_none(cell.gate)));
    case Flaw::none: break;
  }
  return "it " + describe_chance_failures(or_none(cell.failures));
}

}  // namespace

std::string describe_conclusion(const std::string& cell, const Conclusion& conclusion, double threshold) {
  Strings sentences;
  // That a cell fails matters more than how fast it is when it does not.
  const bool leads_with_failures = conclusion.objective && conclusion.failures.is_higher();
  if (leads_with_failures)
    sentences.push_back(text_of("{} {} In its passing trials,", cell, describe_failures(conclusion.failures)));
  sentences.push_back(text_of("{} {}", cell, describe_outcome(conclusion, threshold)));
  if (conclusion.difference) sentences.push_back(text_of("But {}.", describe_difference(*conclusion.difference)));
  add_explanation(conclusion, sentences);
  if (conclusion.outcome == ObjectiveOutcome::single_recordings)
    sentences.emplace_back("This is one run a side, which gives no verdict.");
  if (!conclusion.contrary.empty()) sentences.push_back(describe_contrary(conclusion));
  if (const auto& kernel = conclusion.hidden_kernel)
    sentences.push_back(text_of("Still, {} takes {}.", short_kernel_name(kernel->metric.name, 80),
                                describe_amount(kernel->estimate, "time", true)));
  if (conclusion.gpu_time) sentences.push_back(describe_gpu_time(*conclusion.gpu_time, conclusion));
  if (!conclusion.broken_requirements.empty())
    sentences.push_back(text_of("It breaks {}.", list_requirements(conclusion.broken_requirements)));
  if (conclusion.failures.p && !leads_with_failures)
    sentences.push_back("It " + describe_failures(conclusion.failures));
  return join(sentences, " ");
}

std::string describe_best(const Best& best, std::size_t cells) {
  auto text = text_of("Best: {}, with {} {}", best.cell, noun_of(best.metric), with_unit(best.value, best.metric));
  if (!best.baseline) text += " (the baseline)";
  // Between tied cells, the typical values and the paired change can point opposite ways.
  const bool is_tied = best.baseline && contains(best.tied_with, *best.baseline);
  const bool is_contrary = is_tied && as_cost(best.ratio.value_or(1) - 1, best.metric.better) > 0;
  if (best.baseline && best.ratio && !is_contrary) {
    const bool is_rough = is_tied && std::abs(*best.ratio - 1) >= 0.01;
    const auto change = is_rough ? text_of("{:+.0f}%", 100 * (*best.ratio - 1)) : change_text(best.ratio, {}, {});
    text += text_of(" ({} against {})", change, *best.baseline);
  }
  if (const auto& ties = best.tied_with; !ties.empty())
    text += ", but it cannot be told from " +
            (ties.size() > 1 && ties.size() + 1 == cells ? "any other cell" : list_words(ties, 5));
  text += ".";
  if (!best.doubtful_requirements.empty())
    text += text_of(" It meets {} only within the noise.", list_requirements(best.doubtful_requirements));
  if (best.failures) text += text_of(" It {}.", describe_chance_failures(*best.failures));
  if (const auto& first = best.passed_over)
    text += text_of(" {} shows {}, but {}.", first->cell, with_unit(first->value, best.metric), describe_flaw(*first));
  return text;
}

std::string describe_confound(const Confound& confound) {
  switch (confound.tag) {
    case ConfoundTag::error: return "error";
    case ConfoundTag::did_not_run: return "did_not_run";
    case ConfoundTag::baseline: return "(baseline)";
    case ConfoundTag::slower: return text_of("speed (+{:.0f}%)", 100 * (confound.step_time_ratio.value_or(1) - 1));
    case ConfoundTag::no_effect: return "no effect";
    case ConfoundTag::helps: return "-";
    case ConfoundTag::no_timing: break;
  }
  return "n/a";
}

}  // namespace aorta
