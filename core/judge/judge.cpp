#include "core/judge/judge.hpp"

#include "core/judge/best.hpp"
#include "core/judge/carry_over.hpp"
#include "core/judge/cell_cautions.hpp"
#include "core/judge/conclusion.hpp"
#include "core/judge/confound.hpp"
#include "core/judge/counter_changes.hpp"
#include "core/judge/eligibility.hpp"
#include "core/judge/gates.hpp"
#include "core/judge/importance.hpp"
#include "core/judge/limits.hpp"
#include "core/judge/objective.hpp"
#include "core/judge/pareto.hpp"
#include "core/judge/run_cautions.hpp"
#include "core/judge/settling.hpp"
#include "core/judge/typical_time.hpp"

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

void judge_against_baseline(const Run& run, std::size_t index, const Judgement& judgement,
                            const std::vector<FailureRate>& rates, CellJudgement& judged) {
  const auto& cell = run.cells[index];
  const auto& base = judgement.cells[cell.baseline.value_or(index)];
  std::vector<KernelChange> changes;
  if (!judged.kernels.empty() && !base.kernels.empty()) {
    changes = attribute_change(base.kernels, judged.kernels, run.kernels);
    explain_by_counters(run, cell, base.kernel_figures, judged.kernel_figures, changes);
    judged.attribution = list_changes(run, cell, changes);
  }
  auto& conclusion = judged.conclusion.emplace(conclude(run, index, judgement, changes, rates));
  const auto& base_name = run.cells[cell.baseline.value_or(index)].cell.name;
  for (const auto& caution : judgement.cautions) {
    if (!caution.cell || caution.cell == cell.cell.name || caution.cell == base_name)
      conclusion.cautions.push_back(caution.text);
  }
}

}  // namespace

Judgement judge_run(const Run& run) {
  Judgement judgement{.objective = choose_objective(run), .warnings = run.warnings, .cautions = run.cautions};
  const auto rates = compare_failure_rates(run);
  judgement.carry_overs = find_carry_overs(run);
  auto comparisons = compare_cells(run, judgement.objective, judgement.carry_overs);
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& cell = run.cells[index];
    judgement.cells.push_back({rates[index], typical_values(run, cell), typical_kernels(cell),
                               typical_kernel_figures(cell), judge_confound(run, index, rates), typical_time(run, cell),
                               std::move(comparisons[index])});
  }
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    auto& judged = judgement.cells[index];
    judged.requirements = check_requirements(run, run.cells[index]);
    judged.gates = apply_gates(run, index, judgement.objective, judged.comparisons, rates);
    std::ranges::move(apply_limits(run, run.cells[index]), std::back_inserter(judged.gates));
  }
  judge_eligibility(run, judgement);
  judgement.best = find_best(run, judgement);
  add_cell_cautions(run, judgement);
  add_run_cautions(run, judgement);
  std::vector<Conclusion> conclusions;
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    if (!run.cells[index].baseline) continue;
    judge_against_baseline(run, index, judgement, rates, judgement.cells[index]);
    conclusions.push_back(*judgement.cells[index].conclusion);
  }
  if (judgement.objective) judgement.overview = overview_of(conclusions, run.metrics[*judgement.objective]);
  // A sweep that steers itself is judged after every round, and needs this only at its end.
  if (judgement.objective && !run.is_unfinished()) judgement.importance = weigh_axes(run, *judgement.objective);
  judgement.halt = describe_halt(run);
  judgement.pareto = find_pareto_front(run, judgement);
  if (conclusions.empty() && (!run.recipe.judging.gates.empty() || run.recipe.judging.fail_on_regression)) {
    judgement.warnings.emplace_back(
        "no gate was applied, because no cell has a baseline to compare with; use aorta compare on two runs");
  }
  return judgement;
}

}  // namespace aorta
