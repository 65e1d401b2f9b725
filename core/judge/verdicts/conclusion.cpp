#include "core/judge/verdicts/conclusion.hpp"

#include "core/judge/causes/causes.hpp"
#include "core/judge/causes/finding_changes.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"

namespace aorta {
namespace {

NotCompared why_not_compared(const Run& run, const StoredCell& cell, const StoredCell& base,
                             std::optional<std::uint32_t> objective) {
  for (const auto* side : {&cell, &base}) {
    if (side->error && side->trials.empty()) return {Obstacle::setup_failed, side == &base};
    if (side->count(TrialVerdict::pass) == 0) return {Obstacle::no_passing_trial, side == &base};
  }
  const bool needs_wall_time = objective && run.metrics[*objective].role == MetricRole::wall_time;
  for (const auto* side : {&cell, &base}) {
    if (needs_wall_time && std::ranges::any_of(side->trials, &StoredTrial::started_ahead))
      return {Obstacle::started_ahead, side == &base};
  }
  if (objective) return {Obstacle::no_figure, !metric_samples(cell, *objective).empty(), run.metrics[*objective]};
  const auto& named = run.recipe.judging.objective;
  return named ? NotCompared{Obstacle::unusable_objective, false, {*named}} : NotCompared{Obstacle::no_common_measure};
}

ObjectiveOutcome outcome_of(const Comparison& objective) {
  const auto& estimate = objective.estimate;
  if (objective.withheld) return ObjectiveOutcome::withheld;
  if (objective.verdict == Verdict::same) return ObjectiveOutcome::same;
  if (is_decided(objective.verdict)) return ObjectiveOutcome::decided;
  if (!estimate.low) return ObjectiveOutcome::too_few_trials;
  if (objective.has_doubtful_tail) return ObjectiveOutcome::slow_trials;
  const bool excludes_no_change = estimate.low > 1 || estimate.high.value_or(1) < 1;
  return excludes_no_change && !objective.significant ? ObjectiveOutcome::within_correction
                                                      : ObjectiveOutcome::inconclusive;
}

StepSpread spread_of_steps(const TypicalTime& time) {
  const auto& steps = or_none(time.median->steps);
  return {time.mean.parts.total(), steps.step_deviation_ns, steps.steady_count};
}

// Fills in a conclusion from the comparisons of one cell.
class Concluder {
 public:
  Concluder(const Run& run, const Judgement& judgement, std::size_t cell, const std::vector<KernelChange>& changes)
      : run_(run),
        cell_(run.cells[cell]),
        base_(run.cells[cell_.baseline.value()]),
        judged_(judgement.cells[cell]),
        judged_base_(judgement.cells[cell_.baseline.value()]),
        objective_(judgement.objective),
        changes_(changes) {}

  Conclusion conclusion() const {
    Conclusion found{.baseline = base_.cell.name, .failures = judged_.failures};
    found.unprofiled = unprofiled_steps(run_, base_, cell_);
    if (const auto* compared = find_comparison(judged_.comparisons, objective_)) {
      add_objective(*compared, found);
    } else {
      found.not_compared = why_not_compared(run_, cell_, base_, objective_);
    }
    if (cell_.count(TrialVerdict::pass) > 0) found.broken_requirements = judged_.requirements.broken;
    compare_diagnoses(run_, base_, cell_, found);
    found.difference = judged_.results.difference;
    found.contrary = contrary_metrics(found.verdict);
    return found;
  }

 private:
  void add_objective(const Comparison& compared, Conclusion& found) const {
    const auto& metric = run_.metrics[compared.id];
    found.outcome = outcome_of(compared);
    found.verdict = compared.verdict;
    found.objective = {metric, compared.estimate};
    if (compared.withheld) found.withheld = compared.withholding();
    if (compared.verdict == Verdict::inconclusive && !compared.withheld) found.advice = advice_on_trials(run_);
    // Causes belong to a change that is certain, or that is all there is to go by.
    if (found.outcome == ObjectiveOutcome::decided || found.outcome == ObjectiveOutcome::too_few_trials) {
      if (metric.role == MetricRole::gpu_time) found.chief_kernel = find_chief_kernel(run_, changes_);
      add_causes(compared, found);
    }
    if (found.outcome != ObjectiveOutcome::decided) {
      found.hidden_kernel = hidden_kernel();
    } else if (metric.role != MetricRole::gpu_time) {
      add_gpu_time(compared, found);
    }
  }

  void add_causes(const Comparison& compared, Conclusion& found) const {
    if (!judged_base_.time || !judged_.time) return;
    const auto& metric = run_.metrics[compared.id];
    const bool is_recorded_step = run_.steps_are_recorded && metric.name == steady_step_time_metric;
    const auto& [time, causes, hidden_change_ns] = found.explanation.emplace(explain_change(
        run_, *judged_base_.time, *judged_.time, changes_, found.unprofiled ? found.unprofiled->clear_change_ns() : 0));
    if (is_recorded_step && found.outcome == ObjectiveOutcome::too_few_trials) {
      found.outcome = ObjectiveOutcome::single_recordings;
      found.baseline_steps = spread_of_steps(*judged_base_.time);
      found.steps = spread_of_steps(*judged_.time);
    }
    if (causes.empty()) return;
    const bool explains_a_rise = hidden_change_ns.value_or(time.candidate_ns - time.baseline_ns) > 0;
    const bool goes_the_other_way = metric.is_time() && compared.estimate.rose != explains_a_rise;
    // Where kernels are the cause in a whole recording, the chief kernel says more.
    const bool is_about_kernels = causes.front().part.cause == Cause::kernel || metric.role == MetricRole::gpu_time;
    if (is_recorded_step) {
      found.causes_of = CausesOf::objective;
    } else if (!goes_the_other_way && time.is_of_a_step) {
      found.causes_of = CausesOf::recorded_step;
    } else if (!goes_the_other_way && !is_about_kernels) {
      found.causes_of = CausesOf::whole_recording;
    }
  }

  bool is_gpu_time(const Comparison& comparison) const {
    return comparison.kind == Comparison::Kind::metric && run_.metrics[comparison.id].role == MetricRole::gpu_time;
  }

  GpuPart part_of_gpu_time(const Comparison& gpu, const Comparison& objective) const {
    if (gpu.verdict == Verdict::same) return GpuPart::unchanged;
    if (gpu.verdict == Verdict::inconclusive) return GpuPart::inconclusive;
    if (gpu.verdict != objective.verdict) return GpuPart::opposite;
    const double share = (gpu.estimate.ratio.value_or(1) - 1) / (objective.estimate.ratio.value_or(HUGE_VAL) - 1);
    return run_.metrics[objective.id].is_time() && share < thresholds::majority ? GpuPart::partial
                                                                                : GpuPart::accounts_for_it;
  }

  // Whether the kernels account for a change in the objective. They are summed over the whole trial, warm-up and all.
  void add_gpu_time(const Comparison& objective, Conclusion& found) const {
    const auto& comparisons = judged_.comparisons;
    const auto gpu = std::ranges::find_if(comparisons, [&](const Comparison& each) { return is_gpu_time(each); });
    if (gpu == comparisons.end() || gpu->withheld || !gpu->estimate.ratio) return;
    if (found.causes_of == CausesOf::none) {
      found.gpu_time = {part_of_gpu_time(*gpu, objective), gpu->estimate};
      if (found.gpu_time->part == GpuPart::accounts_for_it) found.chief_kernel = find_chief_kernel(run_, changes_);
      return;
    }
    // The causes have said it all, unless the total goes the other way. That is start-up's, which the steps leave out.
    const auto* of_a_step = find_comparison(comparisons, run_.find_metric(step_gpu_time_metric));
    if (of_a_step != nullptr && is_decided(gpu->verdict) && gpu->estimate.rose != of_a_step->estimate.rose)
      found.gpu_time = {GpuPart::outside_the_steps, gpu->estimate,
                        or_none(judged_.time.value().median->steps).left_out_launches};
  }

  // An interval that lies beyond the threshold belies "as fast", even if the correction leaves it inconclusive.
  bool is_plainly_worse(const Comparison& comparison) const {
    const double threshold = run_.recipe.judging.threshold;
    const auto& estimate = comparison.estimate;
    return !comparison.withheld && estimate.rose == (better_direction(run_, comparison) == Direction::lower) &&
           (estimate.low > 1 + threshold || (estimate.high && *estimate.high < 1 - threshold));
  }

  // The declared metrics and end-to-end times that tell another story than the objective, the worse ones first.
  std::vector<MetricChange> contrary_metrics(std::optional<Verdict> verdict) const {
    std::vector<const Comparison*> contrary;
    for (const auto& each : judged_.comparisons) {
      if (each.kind != Comparison::Kind::metric || each.id == objective_) continue;
      const auto& metric = run_.metrics[each.id];
      if (!metric.is_chief() || metric.better == Direction::neither) continue;
      if (metric.role == MetricRole::gpu_time && is_decided(verdict)) continue;  // add_gpu_time has it
      if (is_decided(each.verdict) ? each.verdict != verdict : verdict == Verdict::same && is_plainly_worse(each))
        contrary.push_back(&each);
    }
    std::ranges::stable_partition(contrary, [](const Comparison* each) { return each->verdict != Verdict::better; });
    std::vector<MetricChange> changes;
    for (const auto* each : contrary) changes.push_back({run_.metrics[each->id], each->estimate});
    return changes;
  }

  // A kernel can change for certain while the total hides it.
  std::optional<MetricChange> hidden_kernel() const {
    const Comparison* largest = nullptr;
    const auto size = [](const Comparison& each) { return std::abs(each.estimate.candidate - each.estimate.baseline); };
    for (const auto& each : judged_.comparisons) {
      if (!is_decided(each.verdict)) continue;
      if (is_gpu_time(each)) return std::nullopt;
      if (each.kind != Comparison::Kind::kernel || each.estimate.ratio.value_or(0) == 0) continue;
      if (largest == nullptr || size(each) > size(*largest)) largest = &each;
    }
    if (largest == nullptr) return std::nullopt;
    return MetricChange{{run_.kernels[largest->id], "ns", Direction::lower}, largest->estimate};
  }

  const Run& run_;
  const StoredCell& cell_;
  const StoredCell& base_;
  const CellJudgement& judged_;
  const CellJudgement& judged_base_;
  std::optional<std::uint32_t> objective_;
  const std::vector<KernelChange>& changes_;
};

}  // namespace

Conclusion conclude(const Run& run, std::size_t cell, const Judgement& judgement,
                    const std::vector<KernelChange>& changes) {
  return Concluder(run, judgement, cell, changes).conclusion();
}

}  // namespace aorta
