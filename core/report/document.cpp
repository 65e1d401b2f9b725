#include "core/report/document.hpp"

#include "core/judge/comparisons.hpp"
#include "core/judge/limits.hpp"
#include "core/report/cell_entry.hpp"
#include "core/report/spread.hpp"

namespace aorta {
namespace {

ComparisonRow comparison_row(const Run& run, const StoredCell& cell, const Comparison& comparison) {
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
          comparison.withheld};
}

void list_comparisons(const Run& run, const Judgement& judgement, bool with_kernels,
                      const LongList<ComparisonRow>::Take& take) {
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    for (const auto& each : judgement.cells[index].comparisons) {
      if (each.kind == Comparison::Kind::metric || (with_kernels && each.kind == Comparison::Kind::kernel))
        take(comparison_row(run, run.cells[index], each));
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
    entry.confound = "n/a";
    entry.failed_count = cell.count(TrialVerdict::fail);
    entry.passed_count = cell.count(TrialVerdict::pass);
    entry.failure_rate = FailureRate{entry.failed_count, entry.failed_count + entry.passed_count}.rate();
    entry.broken_requirements = broken;
    if (const auto value = results.search.back().value)
      entry.typical = {{results.headline_metric.value_or(""), {*value}}};
  }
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
                  .warnings = judgement.warnings,
                  .recipe_source = run.manifest.recipe_source,
                  .aorta_version = run.manifest.aorta_version,
                  .threshold = recipe.judging.threshold,
                  .metrics = run.metrics,
                  .host_env = run.environment,
                  .environment_differences = run.environment_differences,
                  .places = places_of_run(run),
                  .overview = judgement.overview,
                  .best = judgement.best,
                  .cautions = judgement.cautions,
                  .importance = judgement.importance,
                  .halt = judgement.halt,
                  .is_sequential = run.looks() == Looks::any_number,
                  .pareto = judgement.pareto,
                  .bisection = or_none(run.manifest.course.inquiry).result,
                  .labels = recipe.labels};
  if (judgement.objective) results.headline_metric = run.metrics[*judgement.objective].name;
  for (const auto& recording : run.recordings)
    results.recordings.push_back({run.cells[recording.cell].cell.name, recording.trial});
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& judged = judgement.cells[index];
    results.cells.push_back(cell_entry(run, run.cells[index], judged));
    if (judged.conclusion) results.conclusions.push_back(*judged.conclusion);
    if (judged.attribution) results.attributions.push_back(*judged.attribution);
    results.gates.insert(results.gates.end(), judged.gates.begin(), judged.gates.end());
  }
  if (recipe.steering.search) add_search(run, judgement, results);
  list_comparisons(run, judgement, false, [&](const ComparisonRow& row) { results.comparisons.push_back(row); });
  results.comparisons.produce = [&](const auto& take) { list_comparisons(run, judgement, true, take); };
  return results;
}

}  // namespace aorta
