#include "core/judge/limits.hpp"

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

void check_one(const Run& run, const StoredCell& cell, const Expression& expression, RequirementCheck& check) {
  constexpr std::size_t most_varied = 8;
  NamedList<Centre> figures;
  Strings shown;
  for (const auto& [name, key] : expression.references()) {
    if (find_named(figures, name) != nullptr || find_named(cell.cell.settings, name) != nullptr) continue;
    const auto centre = centre_of(run, cell, name);
    if (!centre) {
      check.broken.push_back(text_of("{} (it gave no {})", expression.text(), name));
      check.is_surely_broken = true;
      return;
    }
    figures.push_back({name, *centre});
    shown.push_back(
        text_of("{} is {}{}", name, significant(centre->value),
                centre->low ? text_of(", from {} to {}", figure_text(centre->low), figure_text(centre->high)) : ""));
  }
  const bool holds = holds_at(expression, figures, cell.cell, std::nullopt);
  bool is_sure = std::ranges::all_of(figures, [](const auto& figure) { return figure.value.low.has_value(); });
  for (unsigned ends = 0; is_sure && ends < 1U << std::min(figures.size(), most_varied); ++ends)
    is_sure = holds_at(expression, figures, cell.cell, ends) == holds;
  const auto text = expression.text() + (shown.empty() ? "" : text_of(" ({})", join(shown, "; ")));
  if (!holds) check.broken.push_back(text);
  if (holds && !is_sure) check.doubtful.push_back(text);
  check.is_surely_broken |= !holds && is_sure;
}

GateResult apply_limit(const Run& run, const StoredCell& cell, const Limit& limit) {
  const auto subject = limit.kernel ? "kernel " + limit.kernel->pattern() : limit.metric;
  GateResult result{text_of("{} {} {}", subject, limit.is_most ? "at most" : "at least", limit.limit_text),
                    cell.cell.name};
  const auto samples = limit.kernel ? kernel_time_samples(run, cell, *limit.kernel) : Samples();
  const auto centre = samples.empty() ? centre_of(run, cell, limit.metric) : estimate_centre(samples, run.looks());
  if (!centre) {
    Strings names;
    for (const auto& metric : run.metrics) names.push_back(metric.name);
    result.status = GateStatus::tripped;
    result.message = text_of("{} is missing from the passing trials of this cell.{}", subject,
                             limit.kernel || contains(names, subject) ? "" : did_you_mean(subject, names));
    return result;
  }
  const auto is_beyond = [&](std::optional<double> end) {
    const double value = end.value_or(centre->value);
    return limit.is_most ? value > limit.limit : value < limit.limit;
  };
  const bool straddles = is_beyond(centre->low) != is_beyond(centre->high);
  result.is_settled = centre->low && !straddles;
  result.status = is_beyond(centre->value) || (straddles && limit.trips_if_inconclusive)
                      ? GateStatus::tripped
                      : (straddles ? GateStatus::warned : GateStatus::passed);
  result.message =
      text_of("{} is {}{}{}{}", subject, significant(centre->value), limit.kernel ? " ms" : "",
              centre->low ? text_of(" ({} to {})", figure_text(centre->low), figure_text(centre->high)) : "",
              straddles ? ", and the limit is within the noise" : "");
  return result;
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
