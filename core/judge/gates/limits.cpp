#include "core/judge/gates/limits.hpp"

#include <cmath>

#include "core/judge/gates/gate_check.hpp"
#include "core/judge/verdicts/comparisons.hpp"

namespace aorta {
namespace {

std::optional<Centre> centre_of(const Run& run, const StoredCell& cell, const std::string& name) {
  const auto metric = run.find_metric(name);
  const auto samples = metric ? metric_samples(cell, *metric) : Samples();
  return samples.empty() ? std::nullopt : std::optional(estimate_centre(samples, run.looks()));
}

// `ends` has a bit for each figure: its interval's upper end, or its lower. Without it, the typical values count.
bool holds_at(const Expression& expression, const NamedList<Centre>& figures, const Cell& cell,
              std::optional<unsigned> ends) {
  try {
    return expression.holds([&](const Expression::Reference& reference) -> Expression::Operand {
      const auto found = std::ranges::find(figures, reference.name, &Named<Centre>::name);
      if (found == figures.end()) return operand_of(value_named(cell.settings, reference.name));
      const auto& [value, low, high] = found->value;
      if (!ends) return value;
      return ((*ends >> static_cast<unsigned>(found - figures.begin()) & 1U) != 0 ? high : low).value_or(value);
    });
  } catch (const Error&) {
    return false;
  }
}

// The trial's own figures, in place of the typical ones. Those that it was not meant to give stay typical. One that is
// missing is NaN.
NamedList<Centre> figures_of_trial(const Run& run, const StoredTrial& trial, NamedList<Centre> figures) {
  for (auto& [name, centre] : figures) {
    const auto metric = run.find_metric(name).value_or(0);
    if (could_give(run, trial, run.metrics[metric]) && !trial.lost_records) centre.value = NAN;
    centre.value = trial.metric(metric).value_or(centre.value);
  }
  return figures;
}

// Counts the passing trials that do not meet the requirement, and keeps the figures of the first.
void find_breaches(const Run& run, const StoredCell& cell, const Expression& expression, RequirementReading& reading) {
  const auto is_missing = [](const Named<Centre>& figure) { return std::isnan(figure.value.value); };
  for (const auto& trial : cell.trials) {
    if (!trial.is_sample() || trial.is_screening) continue;
    reading.breaches.trials += trial.is_judged() ? 1 : 0;
    const auto own = figures_of_trial(run, trial, reading.typical);
    if (std::ranges::none_of(own, is_missing) && holds_at(expression, own, cell.cell, std::nullopt)) continue;
    if (reading.breaches.events++ > 0) continue;
    for (const auto& [name, centre] : own) reading.first_breach.push_back({name, centre.value});
  }
}

void check_one(const Run& run, const StoredCell& cell, const Expression& expression, RequirementCheck& check) {
  constexpr std::size_t most_varied = 8;
  RequirementReading reading{expression.text()};
  auto& figures = reading.typical;
  for (const auto& [name, key] : expression.references()) {
    if (find_named(figures, name) != nullptr || find_named(cell.cell.settings, name) != nullptr) continue;
    const auto centre = centre_of(run, cell, name);
    if (!centre) {
      reading.missing = name;
      return check.broken.push_back(reading);
    }
    figures.push_back({name, *centre});
  }
  if (!holds_at(expression, figures, cell.cell, std::nullopt)) return check.broken.push_back(reading);
  find_breaches(run, cell, expression, reading);
  if (reading.breaches.events > 0) return check.broken.push_back(reading);
  bool is_sure = std::ranges::all_of(figures, [](const auto& figure) { return figure.value.low.has_value(); });
  for (unsigned ends = 0; is_sure && ends < 1U << std::min(figures.size(), most_varied); ++ends)
    is_sure = holds_at(expression, figures, cell.cell, ends);
  if (!is_sure) check.doubtful.push_back(reading);
}

GateResult apply_limit(const Run& run, const StoredCell& cell, const Limit& limit) {
  const auto rule = rule_of(run, limit, limit.is_most ? GateType::at_most : GateType::at_least);
  const auto metric = limit.kernel ? std::nullopt : run.find_metric(limit.metric);
  const auto samples = limit.kernel ? kernel_time_samples(run, cell, *limit.kernel)
                                    : (metric ? metric_samples(cell, *metric) : Samples());
  if (const auto count = cell.not_finite_trials(limit.metric); count > 0)
    return {rule, GateStatus::tripped, gates::NotFinite{limit.metric, count}};
  if (samples.empty()) return {rule, GateStatus::tripped, gates::Missing{rule.metric}};

  gates::Reading reading{estimate_centre(samples, run.looks())};
  const auto& centre = reading.typical;
  const auto is_beyond = [&](double value) { return limit.is_most ? value > limit.limit : value < limit.limit; };
  if (is_beyond(centre.value)) return {rule, GateStatus::tripped, reading};
  if (const auto beyond = std::ranges::count_if(samples, is_beyond, &Sample::value); beyond > 0) {
    const auto [least, most] = std::ranges::minmax(samples, {}, &Sample::value);
    reading.beyond = {static_cast<std::size_t>(beyond), samples.size()};
    reading.worst = (limit.is_most ? most : least).value;
    return {rule, GateStatus::tripped, reading};
  }
  reading.is_within_noise = is_beyond((limit.is_most ? centre.high : centre.low).value_or(centre.value));
  reading.trials_without = metric ? trials_without(run, cell, *metric).events : 0;
  const auto if_in_doubt = limit.trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned;
  return {.rule = rule,
          .status = reading.is_within_noise || reading.trials_without > 0 ? if_in_doubt : GateStatus::passed,
          .reason = reading,
          .is_settled = centre.low && !reading.is_within_noise};
}

}  // namespace

Samples kernel_time_samples(const Run& run, const StoredCell& cell, const Regex& pattern) {
  std::vector<bool> matches;
  for (const auto& name : run.kernels) matches.push_back(pattern.found_in(name));
  Samples samples;
  for (const auto& trial : cell.trials) {
    double total = 0;
    for (const auto& each : trial.kernels) total += matches[each.kernel] ? each.total_ns / 1e6 : 0;
    if (trial.is_sample() && total > 0) samples.push_back({trial.index, total, trial.pairing});
  }
  return samples;
}

RequirementCheck check_requirements(const Run& run, const StoredCell& cell) {
  RequirementCheck check;
  for (const auto& condition : run.recipe.judging.requirements) check_one(run, cell, condition.expression, check);
  return check;
}

std::vector<GateResult> apply_limits(const Run& run, const StoredCell& cell) {
  std::vector<GateResult> results;
  if (run.kind == RunKind::comparison && !cell.baseline) return results;
  for (const auto& limit : run.recipe.judging.limits) results.push_back(apply_limit(run, cell, limit));
  return results;
}

bool breaks_a_limit(const Run& run, const StoredCell& cell) {
  return !check_requirements(run, cell).broken.empty() || any_tripped(apply_limits(run, cell));
}

}  // namespace aorta
