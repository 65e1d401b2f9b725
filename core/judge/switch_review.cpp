#include "core/judge/switch_review.hpp"

#include <ranges>
#include "core/judge/statistics/estimates.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/same_results.hpp"

namespace aorta {
namespace {

const Switch* switch_named(const Run& run, const std::string& name) {
  const auto& all = or_none(run.recipe.steering.switches);
  const auto found = std::ranges::find(all, name, &Switch::name);
  return found != all.end() ? &*found : nullptr;
}

// Without the fresh trials at the end, which must not change what was chosen.
StoredCell before_the_finals(const Run& run, std::size_t place) {
  auto cell = run.screened[place];
  const auto from = run.manifest.steering.finals_from.value_or(0);
  if (from > 0) std::erase_if(cell.trials, [&](const StoredTrial& trial) { return trial.index >= from; });
  return cell;
}

const Finding* finding_answered_by(const Switch& remedy, const Diagnosis* diagnosis) {
  if (diagnosis == nullptr) return nullptr;
  const auto found =
      std::ranges::find_if(diagnosis->findings, [&](const Finding& each) { return remedy.answers_finding(each); });
  return found != diagnosis->findings.end() ? &*found : nullptr;
}

std::optional<Estimate> compare_steps(const Run& run, const StoredCell& baseline, const StoredCell& cell) {
  const auto metric = run.find_metric(steady_step_time_metric);
  if (!metric) return std::nullopt;
  const auto before = metric_samples(baseline, *metric);
  const auto after = metric_samples(cell, *metric);
  return before.empty() || after.empty() ? std::nullopt : std::optional(estimate_ratio(before, after));
}

// False if there is nothing to compare. A switch that changes rounding is held to the original, so that small changes
// cannot add up. Any other is held to the cell without it, which has the same rounding.
bool check_outputs(const Run& run, const Switch& remedy, const StoredCell& parent, const StoredCell& cell,
                   TriedSwitch& tried) {
  const auto original = before_the_finals(run, 0);
  const auto& asked = run.recipe.judging.same;
  const auto& reference = remedy.changes_rounding || !asked.empty() ? original : parent;
  if (!asked.empty()) {
    const auto check = check_results(run, cell, reference);
    tried.difference = check.difference;
    return std::ranges::none_of(
        check.cautions, [](const auto& fact) { return std::holds_alternative<cautions::ResultUnchecked>(fact); });
  }
  const Closeness closeness{
      std::nullopt, remedy.changes_rounding ? thresholds::rounding_tolerance : thresholds::last_digits_tolerance, true};
  bool has_any = false;
  for (const auto& output : reference.trials.front().outputs) {
    has_any = true;
    if (!tried.difference) tried.difference = compare_output(cell, reference, output.name, closeness);
  }
  return has_any;
}

SwitchVerdict verdict_on_speed(const Run& run, const std::optional<Estimate>& estimate) {
  const double threshold = run.recipe.judging.threshold;
  if (!estimate || !estimate->low || !estimate->high) return SwitchVerdict::inconclusive;
  if (*estimate->high < 1 && estimate->ratio < 1 - threshold) return SwitchVerdict::better;
  if (estimate->is_within(threshold)) return SwitchVerdict::same;
  return *estimate->low > 1 ? SwitchVerdict::worse : SwitchVerdict::inconclusive;
}

TriedSwitch judge_switch(const Run& run, const Switch& remedy, const StoredCell& parent, const StoredCell& cell) {
  TriedSwitch tried{remedy.name};
  const auto* diagnosis = parent.diagnosis();
  if (const auto* finding = finding_answered_by(remedy, diagnosis)) {
    tried.where = finding->where;
    if (finding->gain_ns && diagnosis->step.unprofiled_ns)
      tried.predicted_ratio = 1 - *finding->gain_ns / *diagnosis->step.unprofiled_ns;
  }
  if (const auto failed = std::ranges::find_if_not(cell.trials, &StoredTrial::is_sample); failed != cell.trials.end()) {
    tried.verdict = failed->ran_out_of_memory() ? SwitchVerdict::out_of_memory : SwitchVerdict::fails;
    tried.failure = failed->cause_of_failure();
    return tried;
  }
  const auto is_idle = [&](const StoredTrial& trial) {
    return contains(trial.warnings, std::string(idle_switch_prefix) + remedy.name);
  };
  if (!cell.trials.empty() && std::ranges::all_of(cell.trials, is_idle)) {
    tried.verdict = SwitchVerdict::no_effect;
    return tried;
  }
  const auto estimate = compare_steps(run, parent, cell);
  if (!estimate) return tried;
  tried.ratio = estimate->ratio;
  tried.verdict = verdict_on_speed(run, estimate);
  const bool is_checked = check_outputs(run, remedy, parent, cell, tried);
  if (tried.difference) tried.verdict = SwitchVerdict::differs;
  if (!is_checked && remedy.changes_rounding && tried.is_kept()) tried.verdict = SwitchVerdict::unchecked;
  const auto before = parent.step_definition().value_or(StepDefinition());
  const auto after = cell.step_definition().value_or(StepDefinition());
  tried.more_gpu_memory_bytes = after.gpu_memory_bytes - before.gpu_memory_bytes;
  tried.more_start_up_s = after.start_up_s - before.start_up_s;
  return tried;
}

bool suits_the_gpus(const Run& run, const Switch& remedy) {
  return remedy.gpus.empty() || std::ranges::any_of(run.environment["gpus"].items(), [&](const Value& gpu) {
           return gpu["vendor"].text() == remedy.gpus;
         });
}

}  // namespace

SwitchReview review_switches(const Run& run) {
  SwitchReview review;
  for (std::size_t place = 1; place < run.screened.size(); ++place) {
    const auto& names = run.screened[place].cell.mitigations;
    const auto* remedy = switch_named(run, names.back());
    // Later trials can show that a kept switch fails after all. What was tried on top of it then says nothing.
    const bool builds_on_the_leader =
        std::ranges::equal(std::span(names).first(names.size() - 1), run.screened[review.leader].cell.mitigations);
    if (remedy == nullptr || !builds_on_the_leader) continue;
    review.tried.push_back(
        judge_switch(run, *remedy, before_the_finals(run, review.leader), before_the_finals(run, place)));
    if (review.tried.back().is_kept()) review.leader = place;
  }
  if (run.manifest.steering.finals_from > 0 && run.cells.size() == 2)
    review.outcome = compare_steps(run, run.cells[0], run.cells[1]);
  return review;
}

const Switch* most_promising_switch(const Run& run, const SwitchReview& review) {
  const auto* diagnosis = run.screened[review.leader].diagnosis();
  if (diagnosis == nullptr) return nullptr;
  const double step_ns = diagnosis->step.unprofiled_ns.value_or(diagnosis->step.recorded_ns);
  // One that gained nothing gets a second turn once the step has halved, since what hid it may be gone.
  const auto is_spent = [&](const Switch& remedy) {
    double since = 1;
    for (const auto& tried : review.tried | std::views::reverse) {
      const bool was_hidden = tried.verdict == SwitchVerdict::same || tried.verdict == SwitchVerdict::inconclusive;
      if (tried.name == remedy.name) return !was_hidden || since > thresholds::step_for_a_second_turn;
      if (tried.is_kept()) since *= tried.ratio.value_or(1);
    }
    return false;
  };
  const Switch* best = nullptr;
  double best_ns = 0;
  for (const auto& remedy : or_none(run.recipe.steering.switches)) {
    if (is_spent(remedy) || !suits_the_gpus(run, remedy)) continue;
    const auto* finding = finding_answered_by(remedy, diagnosis);
    double helped_ns = 0;
    for (const auto& kind : remedy.helps) helped_ns += value_named(diagnosis->classes, kind);
    double promise_ns = helped_ns > thresholds::least_share_helped * step_ns ? thresholds::guessed_gain * helped_ns : 0;
    if (finding != nullptr) promise_ns = std::max(promise_ns, finding->gain_ns.value_or(finding->observed.time_ns));
    if (promise_ns > std::max(best_ns, run.recipe.judging.threshold * step_ns / 2))
      std::tie(best, best_ns) = std::pair(&remedy, promise_ns);
  }
  return best;
}

}  // namespace aorta
