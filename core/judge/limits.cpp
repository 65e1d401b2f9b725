#include "core/judge/limits.hpp"

#include <cmath>

#include "core/judge/comparisons.hpp"
#include "support/display.hpp"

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

// Nothing if every passing trial meets it. Otherwise how many do not, and the figures of the first.
std::optional<std::string> find_breach(const Run& run, const StoredCell& cell, const Expression& expression,
                                       const NamedList<Centre>& typical) {
  Incidence breaches;
  Strings example;
  const auto is_missing = [](const Named<Centre>& figure) { return std::isnan(figure.value.value); };
  for (const auto& trial : cell.trials) {
    if (!trial.is_sample() || trial.is_screening) continue;
    breaches.trials += trial.is_judged() ? 1 : 0;
    const auto own = figures_of_trial(run, trial, typical);
    if (std::ranges::none_of(own, is_missing) && holds_at(expression, own, cell.cell, std::nullopt)) continue;
    if (breaches.events++ > 0) continue;
    for (const auto& figure : own) {
      example.push_back(is_missing(figure) ? "no finite " + figure.name
                                           : text_of("{} {}", figure.name, significant(figure.value.value)));
    }
  }
  if (breaches.events == 0) return std::nullopt;
  return text_of("not in {} of {}, such as one with {}", breaches.events, count_of(breaches.trials, "trial"),
                 join(example, ", "));
}

void check_one(const Run& run, const StoredCell& cell, const Expression& expression, RequirementCheck& check) {
  constexpr std::size_t most_varied = 8;
  NamedList<Centre> figures;
  Strings shown;
  for (const auto& [name, key] : expression.references()) {
    if (find_named(figures, name) != nullptr || find_named(cell.cell.settings, name) != nullptr) continue;
    const auto centre = centre_of(run, cell, name);
    if (!centre) return check.broken.push_back(text_of("{} (it gave no {})", expression.text(), name));
    figures.push_back({name, *centre});
    shown.push_back(
        text_of("{} is {}{}", name, significant(centre->value),
                centre->low ? text_of(", from {} to {}", figure_text(centre->low), figure_text(centre->high)) : ""));
  }
  const auto text = expression.text() + (shown.empty() ? "" : text_of(" ({})", join(shown, "; ")));
  if (!holds_at(expression, figures, cell.cell, std::nullopt)) return check.broken.push_back(text);
  const auto breach = find_breach(run, cell, expression, figures);
  if (breach)
    return check.broken.push_back(check.broken_at_times.emplace_back(text_of("{} ({})", expression.text(), *breach)));
  bool is_sure = std::ranges::all_of(figures, [](const auto& figure) { return figure.value.low.has_value(); });
  for (unsigned ends = 0; is_sure && ends < 1U << std::min(figures.size(), most_varied); ++ends)
    is_sure = holds_at(expression, figures, cell.cell, ends);
  if (!is_sure) check.doubtful.push_back(text);
}

GateResult apply_limit(const Run& run, const StoredCell& cell, const Limit& limit) {
  const auto subject = limit.kernel ? "kernel " + limit.kernel->pattern() : limit.metric;
  GateResult result{text_of("{} {} {}", subject, limit.is_most ? "at most" : "at least", limit.limit_text),
                    cell.cell.name};
  const auto metric = limit.kernel ? std::nullopt : run.find_metric(limit.metric);
  const auto samples = limit.kernel ? kernel_time_samples(run, cell, *limit.kernel)
                                    : (metric ? metric_samples(cell, *metric) : Samples());
  const auto end_with = [&](GateStatus status, std::string message) {
    result.status = status;
    result.message = std::move(message);
    return result;
  };
  if (const auto count = cell.not_finite_trials(limit.metric); count > 0)
    return end_with(GateStatus::tripped, text_of("{} is NaN or infinite in {}", subject, count_of(count, "trial")));
  if (samples.empty()) {
    Strings names;
    for (const auto& each : run.metrics) names.push_back(each.name);
    return end_with(GateStatus::tripped,
                    text_of("{} is missing from the passing trials of this cell.{}", subject,
                            limit.kernel || contains(names, subject) ? "" : did_you_mean(subject, names)));
  }
  const auto centre = estimate_centre(samples, run.looks());
  const auto is_beyond = [&](double value) { return limit.is_most ? value > limit.limit : value < limit.limit; };
  const auto* unit = limit.kernel ? " ms" : "";
  const auto typical =
      text_of("{} is {}{}{}", subject, significant(centre.value), unit,
              centre.low ? text_of(" ({} to {})", figure_text(centre.low), figure_text(centre.high)) : "");
  if (const auto beyond = std::ranges::count_if(samples, is_beyond, &Sample::value); beyond > 0) {
    const auto [least, most] = std::ranges::minmax(samples, {}, &Sample::value);
    return end_with(GateStatus::tripped,
                    is_beyond(centre.value)
                        ? typical
                        : text_of("{}, but beyond the limit in {} of {} trials, at worst {}{}", typical, beyond,
                                  samples.size(), significant((limit.is_most ? most : least).value), unit));
  }
  const auto in_doubt = limit.trips_if_inconclusive ? GateStatus::tripped : GateStatus::warned;
  const bool straddles = is_beyond((limit.is_most ? centre.high : centre.low).value_or(centre.value));
  result.is_settled = centre.low && !straddles;
  if (straddles) return end_with(in_doubt, typical + ", and the limit is within the noise");
  if (const auto silent = metric ? trials_without(run, cell, *metric).events : 0; silent > 0)
    return end_with(in_doubt, text_of("{}, but {} did not give it", typical, count_of(silent, "passing trial")));
  return end_with(GateStatus::passed, typical);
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

std::optional<std::string> requirement_problem(const Run& run) {
  if (std::ranges::none_of(run.cells, [](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0; }))
    return std::nullopt;
  Strings names;
  for (const auto& metric : run.metrics) names.push_back(metric.name);
  for (const auto& setting : run.cells.front().cell.settings) names.push_back(setting.name);
  for (const auto& condition : run.recipe.judging.requirements) {
    for (const auto& [name, key] : condition.expression.references()) {
      if (!contains(names, name))
        return text_of("no trial gave '{}', which `{}` requires.{}", name, condition.expression.text(),
                       did_you_mean(name, names));
    }
  }
  return std::nullopt;
}

}  // namespace aorta
