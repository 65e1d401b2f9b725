#include "core/report/words/whole_run.hpp"

#include "core/judge/verdicts/objective.hpp"
#include "core/report/words/figures.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

void describe_search(const Results& results, Strings& lines) {
  const auto& search = results.search;
  const auto failed = std::ranges::count_if(search, [](const SearchStep& step) { return !step.value; });
  const auto broke =
      std::ranges::count_if(search, [](const SearchStep& step) { return step.value && !step.meets_requirements; });
  lines.push_back(text_of("The search tried {}{}{}.{}", count_of(search.size(), "cell"),
                          failed > 0 ? text_of("; {} failed", failed) : "",
                          broke > 0 ? text_of("; {} broke a requirement", broke) : "",
                          results.best ? " The best few and the baseline then ran afresh, and their figures are from "
                                         "those trials alone. Passed also counts the search's own."
                                       : ""));
  const auto failing = std::ranges::find_if(
      results.cells, [](const CellResult& cell) { return cell.passed_count == 0 && !cell.evidence.empty(); });
  if (failing == results.cells.end()) return;
  lines.push_back(text_of("{} {} with {}: {}", failing->name,
                          failing->name == results.baseline_cell
                              ? "is the baseline (--baseline names another), and failed"
                              : "failed first,",
                          failing->evidence.front().id, abbreviate(failing->evidence.front().text, 160)));
}

}  // namespace

std::optional<std::string> describe_overview(const Results& results, const MetricInfo& objective) {
  if (results.conclusions.size() < 4) return std::nullopt;
  const NamedList<Label> labels{{verdict_words(Verdict::better, objective), Label::better},
                                {verdict_words(Verdict::worse, objective), Label::worse},
                                {verdict_words(Verdict::same, objective), Label::same},
                                {"inconclusive", Label::inconclusive},
                                {"withheld", Label::withheld},
                                {"dropped", Label::dropped},
                                {"not timed", Label::not_timed},
                                {"unfit", Label::unfit},
                                {"with other results", Label::differs},
                                {"failing more often", Label::fails_more}};
  Strings counts;
  for (const auto& each : labels) {
    const auto count = std::ranges::count_if(
        results.cells, [&](const CellResult& cell) { return cell.baseline && cell.label == each.value; });
    if (count > 0) counts.push_back(text_of("{} {}", count, each.name));
  }
  return text_of("{} cells were compared with the baseline by {}: {}.", results.conclusions.size(), noun_of(objective),
                 join(counts, ", "));
}

std::string describe_importance(const Importance& found, const MetricInfo& objective) {
  Strings chief;
  Strings others;
  for (const auto& axis : found.axes) {
    if (axis.matters) chief.push_back(text_of("{} {:.0f}%", axis.name, 100 * axis.share));
    if (!axis.matters) others.push_back(axis.name);
  }
  auto text = chief.empty() ? text_of("No axis by itself explains the variation in {}.", noun_of(objective))
                            : text_of("What matters, by share of the variation in {}: {}.", noun_of(objective),
                                      join(chief, ", "));
  if (!chief.empty() && !others.empty()) text += text_of(" Little or nothing is seen of {}.", list_words(others, 5));
  for (const auto& [axes, share] : first_of(found.interactions, 2))
    text += text_of(" The effect of {} depends on {} ({:.0f}%).", axes[0], axes[1], 100 * share);
  return text;
}

std::string describe_steering_end(const SteeringEnd& end, const Steering& steering) {
  auto how_far = text_of("after {} and {}", count_of(end.rounds, "round"), count_of(end.trials, "trial"));
  if (end.dropped > 0) how_far += text_of(", with {} dropped", count_of(end.dropped, "cell"));
  const auto open = end.not_settled.empty() ? "" : text_of(" Not settled: {}.", list_words(end.not_settled, 4));
  if (end.reason == Stop::budget)
    return text_of("The budget ran out {}.{} A larger --budget goes on from here.", how_far, open);
  if (end.reason == Stop::settled)
    return text_of("{} {}.", end.has_figures ? "Settled" : "Stopped, with nothing to compare,", how_far);
  if (!steering.until_settled) return "All trials ran within the budget.";
  return text_of("Reached {} {}.{} A larger --{} goes on from here.",
                 steering.is_capped_by_trials ? "its trials" : "max_trials", how_far, open,
                 steering.is_capped_by_trials ? "trials" : "max-trials");
}

Strings summarise_results(const Results& results) {
  Strings lines;
  if (!results.search.empty()) describe_search(results, lines);
  if (results.is_bisection()) lines.push_back(results.bisection.text);
  if (const auto& front = results.pareto)
    lines.push_back(text_of("The Pareto front of {}{}: {}.", join(front->metrics, " and "),
                            results.search.empty() ? "" : ", as the finalists sample it", list_words(front->cells, 8)));
  if (results.axes_text) lines.push_back(*results.axes_text);
  if (results.steering_end) lines.push_back(results.steering_end->text);
  return lines;
}

std::optional<std::string> describe_steps(const Run& run, const Results& results) {
  Strings sentences;
  const auto source = run.cells.empty() ? std::nullopt : run.cells[run.baseline].step_definition();
  if (source && source->kind != StepKind::pattern)
    sentences.push_back(text_of("What counts as a step: {}.", describe_step_definition(*source)));
  if (run.batches_differ && results.headline_metric == item_rate_metric)
    sentences.emplace_back("The cells' batches differ in size, so they are judged by items a second.");
  std::size_t least = SIZE_MAX;
  std::size_t most = 0;
  for (const auto& cell : results.cells) {
    const auto steps = cell.warmup_steps();
    if (!steps || cell.is_screened_out) continue;
    least = std::min(least, steps->first);
    most = std::max(most, steps->second);
  }
  if (most > 0)
    sentences.push_back(text_of("Steady step time leaves out {}{} of each trial.",
                                least < most ? text_of("{} to ", least) : "", count_of(most, "warm-up step")));
  return sentences.empty() ? std::nullopt : std::optional(join(sentences, " "));
}

std::optional<std::string> describe_time_spent(const Run& run, std::int64_t began_us) {
  const auto step = run.find_metric(steady_step_time_metric);
  double in_trials = 0;
  double in_steps = 0;
  bool has_started_ahead = false;
  // A finalist is in both lists, and some of its trials may be too.
  std::set<std::pair<std::string_view, std::int64_t>> counted;
  for (const auto* cells : {&run.screened, &run.cells}) {
    for (const auto& cell : *cells) {
      for (const auto& trial : cell.trials) {
        if (trial.started_at_us < began_us || !step || !counted.emplace(cell.cell.name, trial.index).second) continue;
        const auto steps = static_cast<double>(trial.printed_steps.value_or(0)) - trial.warmup_steps.value_or(0);
        in_trials += trial.wall_seconds;
        if (trial.is_sample()) in_steps += std::min(trial.wall_seconds, steps * trial.metric(*step).value_or(0) / 1000);
        has_started_ahead |= trial.started_ahead;
      }
    }
  }
  if (in_steps <= 0 || run.recipe.scaling.lanes() > 1 || run.recipe.scaling.on_slurm ||
      (run.recipe.steps == 0 && !has_started_ahead))
    return std::nullopt;
  const double all = static_cast<double>(microseconds_since_1970() - began_us) / 1e6;
  return text_of(
      "The sweep took {:.1f} s: {:.1f} s in steady steps, {:.1f} s in the rest of the trials, and {:.1f} s {}.", all,
      in_steps, in_trials - in_steps, std::max(0.0, all - in_trials),
      has_started_ahead ? "starting them ahead" : "between them");
}

std::optional<std::string> objective_problem(const Run& run) {
  const auto named = unusable_objective(run);
  if (!named) return std::nullopt;
  Strings usable;
  Strings chief;
  for (const auto& metric : run.metrics) {
    if (metric.better == Direction::neither) continue;
    usable.push_back(metric.name);
    if (!metric.is_detail()) chief.push_back(metric.name);
  }
  const auto choices = abbreviate(join(chief, ", "), 400);
  if (run.find_metric(*named))
    return text_of("the objective '{}' does not say which way is better. These do: {}.", *named, choices);
  return text_of("no trial gave the objective '{}'.{} The trials have: {}.", *named, did_you_mean(*named, usable),
                 choices);
}

std::optional<std::string> requirement_problem(const Run& run) {
  if (!run.has_passing_trial()) return std::nullopt;
  auto names = run.metric_names();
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
