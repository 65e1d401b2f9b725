#include "core/judge/causes/finding_changes.hpp"

#include "core/judge/thresholds.hpp"

namespace aorta {
namespace {

bool are_alike_findings(const Finding& one, const Finding& other) {
  const bool is_of_a_place = one.kind == FindingKind::sync || one.kind == FindingKind::host_work;
  return one.kind == other.kind && (!is_of_a_place || (one.where.function == other.where.function &&
                                                       one.where.operator_name == other.where.operator_name));
}

// What a step does, as the first recorded trial has it.
struct StepCounts {
  double waits = 0;
  double launches = 0;
};

StepCounts counts_of_a_step(const StoredCell& cell) {
  for (const auto& trial : cell.trials) {
    if (trial.is_sample() && trial.timeline && trial.timeline->steps)
      return {trial.timeline->steps->waits, trial.timeline->steps->launches};
  }
  return {};
}

// A finding may cost more only because of another change, and that change is then the one to tell.
bool follows_from_another_change(const Finding& finding, const StepCounts& before, const StepCounts& after) {
  const double more_waits = after.waits - before.waits;
  // A wait that both sides have costs more beside new work on the host.
  if (finding.kind == FindingKind::sync) return more_waits < thresholds::majority * finding.observed.count;
  // After a new wait the host no longer runs ahead, so the GPU waits for the same launches.
  return finding.kind == FindingKind::launch_bound && more_waits >= 1 &&
         after.launches - more_waits < (1 + thresholds::least_change_in_count) * before.launches;
}

// The same copies or kernels gain more by a fix once other work has stopped hiding them. That work is what changed.
bool is_the_same_gpu_work(const Finding& before, const Finding& after) {
  return after.kind > FindingKind::launch_bound && after.kind < FindingKind::straggler &&
         after.observed.time_ns < (1 + thresholds::least_change_in_count) * before.observed.time_ns;
}

void add_growth(const StoredCell& faster, const StoredCell& slower, double sign, double least_ns,
                std::vector<FindingChange>& changes) {
  const auto& smaller = *faster.diagnosis();
  const auto before = counts_of_a_step(faster);
  const auto after = counts_of_a_step(slower);
  for (const auto& finding : slower.diagnosis()->findings) {
    if (follows_from_another_change(finding, before, after)) continue;
    const auto other =
        std::ranges::find_if(smaller.findings, [&](const Finding& each) { return are_alike_findings(each, finding); });
    const bool is_new = other == smaller.findings.end();
    if (!is_new && is_the_same_gpu_work(*other, finding)) continue;
    const double growth_ns = finding.gain_ns.value_or(0) - (is_new ? 0 : other->gain_ns.value_or(0));
    if (growth_ns > least_ns) changes.push_back({finding, sign * growth_ns, is_new});
  }
}

// The innermost one that has most of the change. The whole model would say nothing.
std::string chief_module(const Diagnosis& before, const Diagnosis& after, double change_ns) {
  std::map<std::pair<std::size_t, std::string>, double> changes;
  for (const auto& row : after.modules) changes[{row.depth, row.name}] += row.total_ns;
  for (const auto& row : before.modules) changes[{row.depth, row.name}] -= row.total_ns;
  const auto found = std::find_if(changes.rbegin(), changes.rend(),
                                  [&](const auto& each) { return each.second / change_ns > thresholds::majority; });
  return !before.modules.empty() && !after.modules.empty() && found != changes.rend() && found->first.first > 0
             ? found->first.second
             : "";
}

std::string chief_operator(const Diagnosis& before, const Diagnosis& after, double change_ns) {
  auto changes = after.operators;
  for (const auto& [name, ns] : before.operators) entry_named(changes, name) -= ns;
  const auto found =
      std::ranges::max_element(changes, {}, [&](const Named<double>& each) { return each.value / change_ns; });
  return !before.operators.empty() && !after.operators.empty() && found->value / change_ns > thresholds::majority
             ? found->name
             : "";
}

bool have_comparable_diagnoses(const Run& run, const StoredCell& baseline, const StoredCell& cell) {
  const auto* before = baseline.diagnosis();
  const auto* after = cell.diagnosis();
  return before != nullptr && after != nullptr && before->steps > 0 && after->steps > 0 && !run.batches_differ &&
         (run.follows_steps || !before->has_gpu_work);
}

}  // namespace

std::optional<UnprofiledSteps> unprofiled_steps(const Run& run, const StoredCell& baseline, const StoredCell& cell) {
  if (!have_comparable_diagnoses(run, baseline, cell)) return std::nullopt;
  const auto& before = baseline.diagnosis()->step;
  const auto& after = cell.diagnosis()->step;
  if (!before.unprofiled_ns || !after.unprofiled_ns) return std::nullopt;
  const bool is_measured = before.measured && after.measured;
  const double profilers_ns = before.recorded_ns - *before.unprofiled_ns + after.recorded_ns - *after.unprofiled_ns;
  return UnprofiledSteps{*before.unprofiled_ns, *after.unprofiled_ns, is_measured,
                         is_measured ? 0 : thresholds::doubt_of_a_profilers_cost * std::max(0.0, profilers_ns)};
}

void compare_diagnoses(const Run& run, const StoredCell& baseline, const StoredCell& cell, Conclusion& conclusion) {
  if (!have_comparable_diagnoses(run, baseline, cell)) return;
  const auto* before = baseline.diagnosis();
  const auto* after = cell.diagnosis();
  for (auto& cause : conclusion.explanation ? std::span(conclusion.explanation->causes) : std::span<ExplainedCause>()) {
    if (cause.part.cause != Cause::kernel) continue;
    cause.module = chief_module(*before, *after, cause.part.change_ns);
    cause.operator_name = chief_operator(*before, *after, cause.part.change_ns);
  }
  if (!conclusion.unprofiled) return;
  const auto& steps = *conclusion.unprofiled;
  const double change_ns = steps.clear_change_ns();
  const bool has_changed = is_decided(conclusion.verdict) ||
                           conclusion.outcome == ObjectiveOutcome::single_recordings ||
                           conclusion.outcome == ObjectiveOutcome::too_few_trials;
  if (!has_changed || std::abs(change_ns) <= run.recipe.judging.threshold * steps.baseline_ns) return;
  const double least_ns = thresholds::least_finding_of_change * std::abs(change_ns);
  change_ns > 0 ? add_growth(baseline, cell, 1, least_ns, conclusion.finding_changes)
                : add_growth(cell, baseline, -1, least_ns, conclusion.finding_changes);
  std::ranges::stable_sort(conclusion.finding_changes, std::greater(),
                           [](const FindingChange& each) { return std::abs(each.change_ns); });
}

}  // namespace aorta
