#include "core/judge/judge.hpp"

#include "core/judge/cautions.hpp"
#include "core/judge/conclusion.hpp"
#include "core/judge/confound.hpp"
#include "core/judge/counter_changes.hpp"
#include "core/judge/gates.hpp"

namespace aorta {
namespace {

NamedList<Centre> typical_values(const Run& run, const StoredCell& cell) {
  NamedList<Centre> typical;
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    const auto samples = metric_samples(cell, metric);
    if (!samples.empty()) typical.push_back({run.metrics[metric].name, estimate_centre(samples)});
  }
  return typical;
}

void judge_against_baseline(const Run& run, std::size_t index, const CellJudgement& base,
                            const std::vector<FailureRate>& rates, CellJudgement& judged) {
  const auto& cell = run.cells[index];
  std::vector<KernelChange> changes;
  if (!judged.kernels.empty() && !base.kernels.empty()) {
    changes = attribute_change(base.kernels, judged.kernels, run.kernels);
    explain_by_counters(run, cell, base.kernel_figures, judged.kernel_figures, changes);
    judged.attribution = list_changes(run, cell, changes);
  }
  judged.conclusion = conclude(run, index, judged.comparisons, changes, rates);
  judged.gates = apply_gates(run, index, judged.comparisons, rates);
}

}  // namespace

Judgement judge_run(const Run& run) {
  Judgement judgement{.headline_metric = headline_metric(run), .warnings = run.warnings};
  const auto rates = compare_failure_rates(run);
  auto comparisons = compare_cells(run);
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& cell = run.cells[index];
    judgement.cells.push_back({rates[index], typical_values(run, cell), typical_kernels(cell),
                               typical_kernel_figures(cell), judge_confound(run, index, rates),
                               std::move(comparisons[index])});
  }
  std::vector<Conclusion> conclusions;
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto baseline = run.cells[index].baseline;
    if (!baseline) continue;
    judge_against_baseline(run, index, judgement.cells[*baseline], rates, judgement.cells[index]);
    conclusions.push_back(*judgement.cells[index].conclusion);
  }
  judgement.overview = overview_of(conclusions);

  std::ranges::move(find_cautions(run), std::back_inserter(judgement.warnings));
  if (conclusions.empty() && (!run.recipe.judging.gates.empty() || run.recipe.judging.fail_on_regression)) {
    judgement.warnings.emplace_back(
        "no gate was applied, because no cell has a baseline to compare with; use aorta compare on two runs");
  }
  return judgement;
}

}  // namespace aorta
