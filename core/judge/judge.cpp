#include "core/judge/judge.hpp"

#include "core/judge/causes/counter_changes.hpp"
#include "core/judge/causes/typical_time.hpp"
#include "core/judge/cautions/cell_cautions.hpp"
#include "core/judge/cautions/run_cautions.hpp"
#include "core/judge/gates/gates.hpp"
#include "core/judge/gates/limits.hpp"
#include "core/judge/stopping/settling.hpp"
#include "core/judge/verdicts/best.hpp"
#include "core/judge/verdicts/carry_over.hpp"
#include "core/judge/verdicts/conclusion.hpp"
#include "core/judge/verdicts/confound.hpp"
#include "core/judge/verdicts/eligibility.hpp"
#include "core/judge/verdicts/importance.hpp"
#include "core/judge/verdicts/objective.hpp"
#include "core/judge/verdicts/pareto.hpp"
#include "core/judge/verdicts/ranking.hpp"
#include "core/judge/verdicts/same_results.hpp"

namespace aorta {
namespace {

NamedList<Centre> typical_values(const Run& run, const StoredCell& cell) {
  NamedList<Centre> typical;
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    const auto samples = metric_samples(cell, metric);
    if (!samples.empty()) typical.push_back({run.metrics[metric].name, estimate_centre(samples, run.looks())});
  }
  return typical;
}

// What can be said of a cell from its own trials and its comparisons.
CellJudgement judge_cell(const Run& run, std::size_t index, std::optional<std::uint32_t> objective,
                         const FailureRate& failures, std::vector<Comparison> comparisons) {
  const auto& cell = run.cells[index];
  CellJudgement judged{.failures = failures,
                       .typical = typical_values(run, cell),
                       .kernels = typical_kernels(cell),
                       .kernel_figures = typical_kernel_figures(cell),
                       .confound = judge_confound(run, cell, failures),
                       .time = typical_time(run, cell),
                       .comparisons = std::move(comparisons),
                       .requirements = check_requirements(run, cell)};
  if (cell.baseline) judged.results = check_results(run, cell, run.cells[*cell.baseline]);
  judged.gates = apply_gates(run, cell, objective, judged);
  std::ranges::move(apply_limits(run, cell), std::back_inserter(judged.gates));
  return judged;
}

void conclude_against_baseline(const Run& run, std::size_t index, Judgement& judgement) {
  const auto& cell = run.cells[index];
  const auto& base = judgement.cells[cell.baseline.value()];
  auto& judged = judgement.cells[index];
  std::vector<KernelChange> changes;
  if (!judged.kernels.empty() && !base.kernels.empty()) {
    changes = attribute_change(base.kernels, judged.kernels, run.kernels);
    explain_by_counters(run, cell, base.kernel_figures, judged.kernel_figures, changes);
    judged.attribution = list_changes(run, cell, changes);
  }
  judged.conclusion = conclude(run, index, judgement, changes);
}

}  // namespace

Judgement judge_run(const Run& run) {
  Judgement judgement{.objective = choose_objective(run), .cautions = run.cautions};
  const auto failures = compare_failure_rates(run);
  judgement.carry_overs = find_carry_overs(run);
  auto comparisons = compare_cells(run, judgement.objective, judgement.carry_overs);
  for (std::size_t index = 0; index < run.cells.size(); ++index)
    judgement.cells.push_back(
        judge_cell(run, index, judgement.objective, failures[index], std::move(comparisons[index])));

  judge_eligibility(run, judgement);
  judgement.best = find_best(run, judgement);
  rank_cells(run, judgement);
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    if (run.cells[index].baseline) conclude_against_baseline(run, index, judgement);
    judgement.cells[index].label = label_of_cell(run.cells[index], judgement.cells[index]);
  }

  add_cell_cautions(run, judgement);
  add_run_cautions(run, judgement);
  // A sweep that steers itself is judged after every round, and needs this only at its end.
  if (judgement.objective && !run.is_unfinished()) judgement.importance = weigh_axes(run, *judgement.objective);
  judgement.steering_end = find_steering_end(run);
  judgement.pareto = find_pareto_front(run, judgement);
  return judgement;
}

}  // namespace aorta
