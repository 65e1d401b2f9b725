#include "core/judge/gates/gates.hpp"

#include "core/judge/gates/gate_check.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/eligibility.hpp"

namespace aorta {
namespace {

using Kind = Comparison::Kind;

GateResult apply_gate(const Run& run, std::uint32_t index, const StoredCell& cell,
                      std::span<const Comparison> comparisons) {
  const auto& gate = run.recipe.judging.gates[index];
  const auto is_its_total = [&](const Comparison& each) { return each.kind == Kind::kernel_gate && each.id == index; };
  const bool has_kernels = gate.kernel && std::ranges::any_of(comparisons, is_its_total);
  const auto covers = [&](const Comparison& each) {
    if (each.kind == Kind::metric) return run.metrics[each.id].name == gate.metric;
    if (each.kind == Kind::kernel) return has_kernels && gate.kernel->found_in(run.kernels[each.id]);
    return is_its_total(each);
  };
  GateCheck check(run, gate, cell, GateType::max_regression);
  for (const auto& each : comparisons) {
    if (covers(each)) check.consider(each);
  }
  return check.finish(gates::Missing{gate.kernel ? std::nullopt : std::optional(gate.metric), true});
}

// Whatever the figures that are left may show.
void trip_for_good(GateResult& result, gates::Reason reason) {
  result.status = GateStatus::tripped;
  result.is_settled = true;
  result.reason = std::move(reason);
}

// CPU time and memory are left out, unless one is the objective: a faster program may well use more of both.
GateResult apply_any_regression(const Run& run, const StoredCell& cell, std::optional<std::uint32_t> objective,
                                std::span<const Comparison> comparisons) {
  const Gate gate{.limit = run.recipe.judging.threshold};
  GateCheck check(run, gate, cell, GateType::no_regression);
  const bool by_steps = gates_by_steps(run);
  const auto is_watched = [&](std::uint32_t id) {
    const auto& metric = run.metrics[id];
    if (id == objective || (by_steps && metric.name == step_gpu_time_metric)) return true;
    return metric.is_chief() && metric.better != Direction::neither &&
           !(by_steps && metric.role == MetricRole::gpu_time);
  };
  if (const auto* compared = find_comparison(comparisons, objective)) check.consider(*compared);
  for (const auto& each : comparisons) {
    if (each.kind == (by_steps ? Kind::step_kernel : Kind::kernel) ||
        (each.kind == Kind::metric && is_watched(each.id)))
      check.consider(each);
  }
  const auto& base = run.cells[cell.baseline.value()];
  auto result = check.finish(gates::NothingToCompare{base.count(TrialVerdict::pass) > 0});
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    if (!is_watched(metric) || metric_samples(base, metric).empty() || !metric_samples(cell, metric).empty()) continue;
    trip_for_good(result, gates::Missing{run.metrics[metric].name});
    break;
  }
  return result;
}

// The metrics that the recipe asks for and that say which way is better.
Strings expected_metrics(const Run& run) {
  const auto& recipe = run.recipe;
  Strings names;
  if (recipe.judging.objective) names.push_back(*recipe.judging.objective);
  if (recipe.step_time_regex)
    append_unique(names, run.find_metric(throughput_metric) && !run.find_metric(step_time_metric) ? throughput_metric
                                                                                                  : step_time_metric);
  for (const auto& declared : recipe.metrics) {
    if (declared.better != Direction::neither) append_unique(names, declared.name);
  }
  return names;
}

// A figure that neither side gave may be the one that regressed. If other cells gave it, it may be theirs alone.
void judge_absent_figure(GateResult& result, const Run& run, const std::string& name, const StoredCell& cell,
                         const StoredCell& base) {
  const auto metric = run.find_metric(name);
  const auto gave_it = [&](const StoredCell& each) { return metric && !metric_samples(each, *metric).empty(); };
  if (result.status == GateStatus::tripped || gave_it(cell) || gave_it(base)) return;
  if (std::ranges::none_of(run.cells, gave_it)) return trip_for_good(result, gates::NeitherSideGave{name, true});
  if (result.status == GateStatus::warned) return;
  result.status = GateStatus::warned;
  result.reason = gates::NeitherSideGave{name};
}

// Trials that failed, never ended or gave no figure say nothing of the speed, and a gate must not pass on the rest.
void judge_lost_trials(GateResult& result, gates::LostTrials lost, bool trips_if_inconclusive) {
  if (result.status == GateStatus::tripped || !lost.own.is_above(lost.baseline)) return;
  result.status = lost.is_sure || trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned;
  result.is_settled = lost.is_sure;
  result.reason = std::move(lost);
}

// The trials that are left may be the fast ones, so here half of them against none is enough.
gates::LostTrials trials_lost(gates::Loss how, const Incidence& own, const Incidence& base,
                              std::optional<std::string> metric = {}) {
  const bool is_half_against_none = base.events == 0 && 2 * own.events == own.trials;
  return {how, own, base, is_half_against_none || surely_exceeds(own, base), std::move(metric)};
}

void judge_silent_trials(GateResult& result, const Run& run, const std::string& name, const StoredCell& cell,
                         const StoredCell& base, bool trips_if_inconclusive) {
  for (const auto* side : {&base, &cell}) {
    if (const auto count = side->not_finite_trials(name); count > 0)
      trip_for_good(result, gates::NotFinite{name, count, side == &base});
  }
  const auto metric = run.find_metric(name);
  if (!metric) return;
  judge_lost_trials(
      result,
      trials_lost(gates::Loss::no_metric, trials_without(run, cell, *metric), trials_without(run, base, *metric), name),
      trips_if_inconclusive);
}

}  // namespace

std::vector<GateResult> apply_gates(const Run& run, const StoredCell& cell, std::optional<std::uint32_t> objective,
                                    const CellJudgement& judged) {
  const auto& comparisons = judged.comparisons;
  const auto& failures = judged.failures;
  std::vector<GateResult> results;
  if (!cell.baseline) return results;
  const auto& base = run.cells[*cell.baseline];
  for (std::uint32_t index = 0; index < run.recipe.judging.gates.size(); ++index) {
    auto& result = results.emplace_back(apply_gate(run, index, cell, comparisons));
    const auto& gate = run.recipe.judging.gates[index];
    judge_lost_trials(result,
                      trials_lost(gates::Loss::timed_out, {cell.timeouts(), cell.trials.size()},
                                  {base.timeouts(), base.trials.size()}),
                      gate.trips_if_inconclusive);
    judge_silent_trials(result, run, gate.metric, cell, base, gate.trips_if_inconclusive);
    if (result.status != GateStatus::passed) continue;
    result.left_out = unclean_trials(cell);
    result.left_out_all_failed = result.left_out.events == failures.own.events;
  }
  if (!run.recipe.judging.fail_on_regression) return results;

  auto& result = results.emplace_back(apply_any_regression(run, cell, objective, comparisons));
  const auto errors = cell.count(TrialVerdict::error);
  judge_lost_trials(result,
                    trials_lost(errors == cell.timeouts() ? gates::Loss::timed_out : gates::Loss::erred,
                                {errors, cell.trials.size()}, {base.count(TrialVerdict::error), base.trials.size()}),
                    false);
  judge_lost_trials(result, {gates::Loss::failed, failures.own, failures.baseline, failures.significant}, false);
  for (const auto& name : expected_metrics(run)) {
    judge_silent_trials(result, run, name, cell, base, false);
    judge_absent_figure(result, run, name, cell, base);
  }
  if (const auto& difference = judged.results.difference) trip_for_good(result, gates::OtherResults{*difference});
  return results;
}

}  // namespace aorta
