#include "core/judge/cautions/run_cautions.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/judge/statistics/distributions.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

struct Residual {
  const StoredTrial* trial;
  double value;  // the log of the trial's value, less the cell's median log
};

std::vector<Residual> residuals_of(const StoredCell& cell, std::uint32_t metric) {
  std::vector<Residual> residuals;
  std::vector<double> logs;
  for (const auto& trial : cell.trials) {
    const auto value = trial.metric(metric);
    if (trial.is_sample() && value && *value > 0) residuals.push_back({&trial, logs.emplace_back(std::log(*value))});
  }
  if (logs.size() < 3) return {};
  const double centre = median_of(logs);
  for (auto& residual : residuals) residual.value -= centre;
  return residuals;
}

// Spearman's test of the values against their order.
double trend_p(const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return values[index]; });
  double squares = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank)
    squares += std::pow(static_cast<double>(rank) - static_cast<double>(order[rank]), 2);
  const auto n = static_cast<double>(values.size());
  const double rho = 1 - 6 * squares / (n * (n * n - 1));
  return two_sided_p(rho * std::sqrt((n - 2) / std::max(1e-12, 1 - rho * rho)), n - 2);
}

using MaybeCaution = std::optional<cautions::Fact>;

bool all_are_paired(const Judgement& judgement, std::optional<std::uint32_t> metric) {
  return std::ranges::all_of(judgement.cells, [&](const CellJudgement& cell) {
    const auto* compared = find_comparison(cell.comparisons, metric);
    return compared == nullptr || compared->estimate.paired;
  });
}

MaybeCaution find_drift(const Run& run, std::uint32_t metric, bool paired) {
  std::vector<Residual> timeline;
  std::set<std::string> hosts;
  for (const auto& cell : run.cells) {
    for (const auto& place : cell.places) hosts.insert(place.host);
  }
  for (const auto& cell : run.cells) {
    const auto residuals = residuals_of(cell, metric);
    timeline.insert(timeline.end(), residuals.begin(), residuals.end());
  }
  if (timeline.size() < thresholds::least_trials_for_drift) return {};
  // By round, not by time alone: when cells run one after another, each starts again from its own median.
  std::ranges::stable_sort(timeline, {}, [one_clock = hosts.size() <= 1](const Residual& each) {
    return std::pair(each.trial->index, one_clock ? each.trial->started_at_us : 0);
  });
  std::vector<double> values;
  values.reserve(timeline.size());
  for (const auto& point : timeline) values.push_back(point.value);
  const auto third = static_cast<std::ptrdiff_t>(values.size() / 3);
  const double change =
      std::expm1(median_of({values.end() - third, values.end()}) - median_of({values.begin(), values.begin() + third}));
  if (std::abs(change) <= run.recipe.judging.threshold || trend_p(values) > thresholds::drift_alpha) return {};
  return cautions::Drift{run.metrics[metric].name, 1 + change, paired};
}

MaybeCaution find_slow_first_trials(const Run& run, std::uint32_t metric) {
  const bool is_rate = run.metrics[metric].better == Direction::higher;
  NamedList<double> slow;
  for (const auto& cell : run.cells) {
    auto residuals = residuals_of(cell, metric);
    if (residuals.size() < 4 || residuals.front().trial->index != 0) continue;
    for (auto& residual : residuals) residual.value *= is_rate ? -1 : 1;
    std::vector<double> deviations;
    double slowest_other = -INFINITY;
    for (auto other = residuals.begin() + 1; other != residuals.end(); ++other) {
      deviations.push_back(std::abs(other->value));
      slowest_other = std::max(slowest_other, other->value);
    }
    const double first = residuals.front().value;
    if (first > slowest_other && first > std::max(thresholds::slow_first_trial_log_ratio,
                                                  thresholds::slow_first_trial_deviations * median_of(deviations))) {
      slow.push_back({cell.cell.name, std::exp(is_rate ? -first : first)});
    }
  }
  if (slow.empty()) return {};
  return cautions::SlowFirstTrial{run.metrics[metric], slow, run.recipe.warmup + 1};
}

MaybeCaution find_carry_over(const Run& run, const Judgement& judgement, std::uint32_t metric) {
  const auto found = std::ranges::find(judgement.carry_overs, metric, &CarryOver::metric);
  if (found == judgement.carry_overs.end()) return {};
  return cautions::CarriesOver{run.cells[found->cell].cell.name, run.metrics[metric].name, found->factor};
}

MaybeCaution find_split_rounds(const Run& run) {
  std::map<std::int64_t, const Placement*> first_places;
  std::set<std::int64_t> split_rounds;
  for (const auto& cell : run.cells) {
    for (const auto& trial : cell.trials) {
      if (!trial.is_sample() || !trial.place) continue;
      const auto& place = cell.places[*trial.place];
      if (!first_places.try_emplace(trial.index, &place).first->second->is_same_hardware(place))
        split_rounds.insert(trial.index);
    }
  }
  if (split_rounds.empty()) return {};
  return cautions::MixedHardware{{split_rounds.begin(), split_rounds.end()}};
}

MaybeCaution find_repeats_of_baseline(const Run& run) {
  Strings repeats;
  for (const auto& cell : run.cells) {
    if (cell.baseline && !cell.cell.effect.empty() && cell.cell.effect == run.cells[*cell.baseline].cell.effect)
      repeats.push_back(cell.cell.name);
  }
  if (repeats.empty()) return {};
  return cautions::SameAsBaseline{repeats};
}

MaybeCaution find_unmet_requirements(const Run& run, const Judgement& judgement) {
  const auto breaks_one = [](const CellJudgement& cell) { return !cell.requirements.broken.empty(); };
  const auto has_passed = [](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0; };
  const auto example = std::ranges::find_if(run.cells, has_passed);
  if (example == run.cells.end() || !std::ranges::all_of(judgement.cells, breaks_one)) return {};
  return cautions::NoCellMeetsRequirements{
      example->cell.name, judgement.cells[static_cast<std::size_t>(example - run.cells.begin())].requirements.broken};
}

// Printed steps come before the declared metrics, so they are no fallback.
MaybeCaution find_fallback(const Run& run, const MetricInfo& objective) {
  const auto& declared = run.recipe.metrics;
  const auto first =
      std::ranges::find_if(declared, [](const DeclaredMetric& each) { return each.better != Direction::neither; });
  if (first == declared.end() || first->name == objective.name || run.recipe.judging.objective ||
      objective.name.empty() || (objective.role == MetricRole::step_time && run.recipe.step_time_regex) ||
      !run.has_passing_trial())
    return {};
  return cautions::ObjectiveReplaced{objective.name, first->name};
}

MaybeCaution find_kept_servers(const Run& run) {
  if (!run.recipe.service || run.recipe.service->restart != Restart::never) return {};
  return cautions::ServersKept();
}

MaybeCaution find_unequal_clocks(const Run& run, const Judgement& judgement) {
  const auto clock = run.find_metric("gpu_clock_mhz");
  std::vector<cautions::CellClock> cells;
  for (std::size_t index = 0; clock && clock != judgement.objective && index < run.cells.size(); ++index) {
    const auto* compared = find_comparison(judgement.cells[index].comparisons, clock);
    if (compared == nullptr || std::abs(compared->estimate.ratio.value_or(1) - 1) <= run.recipe.judging.threshold)
      continue;
    const auto& estimate = compared->estimate;
    if (!estimate.low || estimate.p <= thresholds::false_alarm_rate)
      cells.push_back({run.cells[index].cell.name, estimate.candidate, estimate.baseline});
  }
  if (cells.empty()) return {};
  return cautions::UnequalClocks{cells};
}

MaybeCaution find_overhead(const Run& run, const MetricInfo& objective) {
  const auto is_profiled = [](const StoredCell& cell) {
    return std::ranges::any_of(cell.trials, &StoredTrial::profiled);
  };
  const auto is_bare = [&](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0 && !is_profiled(cell); };
  if (run.cells.size() < 2 || run.recipe.profile_trials > 0 || std::ranges::none_of(run.cells, is_profiled)) return {};
  const auto was_timed_first = [](const StoredCell& cell) {
    return or_none(cell.step_definition()).precedes_recording;
  };
  if ((objective.role == MetricRole::step_time || objective.name == item_rate_metric) &&
      std::ranges::any_of(run.cells, was_timed_first))
    return {};
  if (std::ranges::any_of(run.cells, is_bare)) return cautions::ProfilerOverhead{cautions::Profiled::some_cells};
  const bool is_printed = objective.role == MetricRole::step_time || objective.role == MetricRole::printed;
  return cautions::ProfilerOverhead{is_printed ? cautions::Profiled::printed_figures : cautions::Profiled::wall_time};
}

MaybeCaution find_idle_gates(const Run& run) {
  const auto& judging = run.recipe.judging;
  const auto has_baseline = [](const StoredCell& cell) { return cell.baseline.has_value(); };
  if ((judging.gates.empty() && !judging.fail_on_regression) || std::ranges::any_of(run.cells, has_baseline)) return {};
  return cautions::NoGateApplied();
}

}  // namespace

void add_run_cautions(const Run& run, Judgement& judgement) {
  const auto add = [&](const MaybeCaution& finding, bool weakens_a_verdict) {
    if (finding) judgement.cautions.push_back({.fact = *finding, .weakens_a_verdict = weakens_a_verdict});
  };
  const auto objective = judgement.objective ? run.metrics[*judgement.objective] : MetricInfo();
  // Two runs are apart in time by nature.
  const bool is_sweep = run.kind == RunKind::sweep;
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    const bool decides = metric == judgement.objective || is_gated(run, metric);
    const auto& info = run.metrics[metric];
    // One of the two step times is enough.
    const bool is_other_step_time = info.role == MetricRole::step_time &&
                                    (objective.role == MetricRole::step_time || info.name == steady_step_time_metric);
    if (!decides && (!info.is_time() || is_other_step_time)) continue;
    if (is_sweep) add(find_drift(run, metric, all_are_paired(judgement, metric)), decides);
    add(find_carry_over(run, judgement, metric), decides);
    add(find_slow_first_trials(run, metric), decides);
  }
  if (is_sweep) add(find_split_rounds(run), !all_are_paired(judgement, judgement.objective));
  if (is_sweep) add(find_repeats_of_baseline(run), true);

  if (is_sweep) add(find_fallback(run, objective), true);
  add(find_kept_servers(run), true);
  add(find_unequal_clocks(run, judgement), true);
  add(find_unmet_requirements(run, judgement), true);
  add(find_overhead(run, objective), !follows_from_kernels(objective));
  add(find_idle_gates(run), false);
}

}  // namespace aorta
