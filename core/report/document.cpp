#include "core/report/document.hpp"

#include "core/judge/gates/limits.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/ranking.hpp"
#include "core/report/cell_entry.hpp"
#include "core/report/explanation.hpp"
#include "core/report/ranks_and_places.hpp"
#include "core/report/verdict_entries.hpp"
#include "core/report/words/bisection.hpp"
#include "core/report/words/figures.hpp"
#include "core/report/words/whole_run.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

ComparisonRow comparison_row(const Run& run, const StoredCell& cell, const Comparison& comparison,
                             std::optional<Label> label) {
  const auto& estimate = comparison.estimate;
  const bool is_metric = comparison.kind == Comparison::Kind::metric;
  return {run.cells[cell.baseline.value_or(0)].cell.name,
          cell.cell.name,
          is_metric ? Compared::metric : Compared::kernel,
          is_metric ? run.metrics[comparison.id].name : run.kernels[comparison.id],
          estimate.ratio,
          estimate.low,
          estimate.high,
          comparison.verdict,
          estimate.baseline,
          estimate.candidate,
          estimate.trials,
          estimate.paired,
          comparison.significant,
          comparison.more_trials,
          comparison.withheld,
          label};
}

std::optional<Label> label_of_row(const Run& run, const Judgement& judgement, std::size_t cell,
                                  const Comparison& comparison) {
  if (comparison.kind != Comparison::Kind::metric) return std::nullopt;
  if (comparison.id == judgement.objective) return judgement.cells[cell].label;
  return label_of_comparison(comparison, better_direction(run, comparison));
}

void list_comparisons(const Run& run, const Judgement& judgement, bool with_kernels,
                      const LongList<ComparisonRow>::Take& take) {
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    for (const auto& each : judgement.cells[index].comparisons) {
      if (each.kind == Comparison::Kind::metric || (with_kernels && each.kind == Comparison::Kind::kernel))
        take(comparison_row(run, run.cells[index], each, label_of_row(run, judgement, index, each)));
    }
  }
}

// The cells that a search tried follow its finalists, with their figures and no judgement of them.
void add_search(const Run& run, const Judgement& judgement, Results& results) {
  static const CellJudgement unjudged;
  for (const auto& cell : run.screened) {
    const auto samples = judgement.objective ? metric_samples(cell, *judgement.objective) : Samples();
    const auto broken = check_requirements(run, cell).broken;
    results.search.push_back({cell.cell.name,
                              samples.empty() ? std::nullopt : std::optional(estimate_centre(samples).value),
                              broken.empty()});
    if (std::ranges::any_of(run.cells, [&](const StoredCell& each) { return each.cell.name == cell.cell.name; }))
      continue;
    auto& entry = results.cells.emplace_back(cell_entry(run, cell, unjudged));
    entry.is_screened_out = true;
    entry.baseline = results.baseline_cell;
    entry.failed_count = cell.count(TrialVerdict::fail);
    entry.passed_count = cell.count(TrialVerdict::pass);
    entry.failure_rate = failed_trials(cell).share();
    entry.broken_requirements = describe_requirements(broken);
    if (const auto value = results.search.back().value)
      entry.typical = {{results.headline_metric.value_or(""), {*value}}};
  }
}

// What is said of the run as a whole. The cells and their conclusions must be there.
void add_whole_run(const Run& run, const Judgement& judgement, Results& results) {
  if (judgement.objective) {
    const auto& objective = run.metrics[*judgement.objective];
    results.overview = describe_overview(results, objective);
    if (judgement.importance.axes.size() > 1) results.axes_text = describe_importance(judgement.importance, objective);
  }
  if (const auto& end = judgement.steering_end)
    results.steering_end = {end->reason, describe_steering_end(*end, run.recipe.steering), to_value(*end)};
  if (const auto& state = run.manifest.steering.bisection) {
    results.bisection = state->result;
    results.bisection.text = describe_bisection(*state, run);
    results.bisection_facts = state->outcome ? to_value(*state->outcome) : Value::Object();
  }
  results.explanation = explanation_of_run(run);
  results.summary_lines = summarise_results(results);
  results.warmup_text = describe_steps(run, results);
}

}  // namespace

Results build_results(const Run& run, const Judgement& judgement) {
  const auto& recipe = run.recipe;
  Results results{.kind = run.kind,
                  .ticket = recipe.ticket,
                  .trials_per_cell = recipe.max_trials(),
                  .run_timestamp = run.manifest.run_timestamp,
                  .baseline_cell = run.cells[run.baseline].cell.name,
                  .confound_threshold = recipe.judging.confound_threshold,
                  .stop_after = recipe.stop_after,
                  .recipe_source = run.manifest.recipe_source,
                  .aorta_version = run.manifest.aorta_version,
                  .threshold = recipe.judging.threshold,
                  .metrics = run.metrics,
                  .host_env = run.environment,
                  .environment_differences = run.environment_differences,
                  .places = places_of_run(run),
                  .importance = judgement.importance,
                  .is_sequential = run.looks() == Looks::any_number,
                  .pareto = judgement.pareto,
                  .labels = recipe.labels};
  if (judgement.objective) results.headline_metric = run.metrics[*judgement.objective].name;
  for (const auto& recording : run.recordings)
    results.recordings.push_back({run.cells[recording.cell].cell.name, recording.trial});
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& judged = judgement.cells[index];
    results.cells.push_back(cell_entry(run, run.cells[index], judged));
    if (judged.attribution) results.attributions.push_back(*judged.attribution);
  }
  if (recipe.steering.search) add_search(run, judgement, results);
  add_verdict_entries(run, judgement, results);
  add_whole_run(run, judgement, results);
  list_comparisons(run, judgement, false, [&](const ComparisonRow& row) { results.comparisons.push_back(row); });
  results.comparisons.produce = [&](const auto& take) { list_comparisons(run, judgement, true, take); };
  return results;
}

}  // namespace aorta
