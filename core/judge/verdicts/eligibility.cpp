#include "core/judge/verdicts/eligibility.hpp"

#include "core/judge/gates/limits.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/same_results.hpp"
#include "core/judge/verdicts/shortfall.hpp"

namespace aorta {
namespace {

// Whether a cell that changes the next trial would lose to another, were each to run only after itself.
bool owes_its_place_to_the_order(const Judgement& judgement, const MetricInfo& metric, const CarryOver& carry_over) {
  const auto cost_of = [&](std::size_t cell) -> std::optional<double> {
    const auto* centre = find_named(judgement.cells[cell].typical, metric.name);
    if (centre == nullptr || !judgement.cells[cell].requirements.broken.empty()) return std::nullopt;
    return as_cost(centre->value * carry_over.correction_of(cell), metric.better);
  };
  for (std::size_t other = 0; other < judgement.cells.size(); ++other) {
    if (cost_of(other) && cost_of(other) < cost_of(carry_over.cell)) return true;
  }
  return false;
}

// All but failures, which can only be judged against the cells that have no other flaw.
Flaw own_flaw(const Run& run, const Judgement& judgement, std::size_t index, std::uint32_t objective) {
  const auto& cell = run.cells[index];
  const auto& judged = judgement.cells[index];
  const auto& metric = run.metrics[objective];
  const auto* compared = find_comparison(judged.comparisons, objective);
  const auto is_culprit = [&](const CarryOver& each) {
    return each.cell == index && each.metric == objective && owes_its_place_to_the_order(judgement, metric, each);
  };
  if (!judged.requirements.broken.empty()) return Flaw::requirement;
  if (judged.results.difference) return Flaw::other_results;
  if (judged.eligibility.shortfall) return Flaw::less_work;
  if (cell.not_finite_trials(metric.name) > 0) return Flaw::not_finite;
  if (follows_from_kernels(metric) && cell.lacks_records()) return Flaw::cut_recording;
  if (compared != nullptr && compared->of_candidate == Bias::slow_trials) return Flaw::slow_trials;
  if (std::ranges::any_of(judgement.carry_overs, is_culprit)) return Flaw::carry_over;
  return any_tripped(judged.gates) ? Flaw::gate : Flaw::none;
}

void judge_failure_counts(const Run& run, Judgement& judgement, std::uint32_t objective) {
  std::optional<std::size_t> cleanest;
  const auto doubt = [&](std::size_t cell) {
    const auto unclean = unclean_trials(run.cells[cell]);
    return std::pair(unclean.share(), -static_cast<double>(unclean.trials));
  };
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const auto& judged = judgement.cells[cell];
    if (!judged.eligibility.can_win() || find_named(judged.typical, run.metrics[objective].name) == nullptr) continue;
    if (!cleanest || doubt(cell) < doubt(*cleanest)) cleanest = cell;
  }
  if (!cleanest) return;
  const auto fewest = unclean_trials(run.cells[*cleanest]);
  const double alpha = alpha_against_a_leader(run.cells.size());
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    auto& eligibility = judgement.cells[cell].eligibility;
    const auto unclean = unclean_trials(run.cells[cell]);
    eligibility.cleanest = *cleanest;
    const double excess = unclean.excess_over(fewest) - 1e-9;
    const bool is_hinted_at = excess > thresholds::common_share * static_cast<double>(unclean.trials) ||
                              surely_exceeds(unclean, fewest, thresholds::hint_of_failures_alpha);
    eligibility.may_fail_more = excess > 1 && is_hinted_at;
    const bool has_an_earlier_flaw = eligibility.flaw != Flaw::none && eligibility.flaw != Flaw::gate;
    if (!has_an_earlier_flaw && surely_exceeds(unclean, fewest, alpha)) eligibility.flaw = Flaw::failures;
  }
}

}  // namespace

Incidence unclean_trials(const StoredCell& cell) {
  return {cell.trials.size() - cell.count(TrialVerdict::pass), cell.trials.size()};
}

bool may_reach_the_finals(const Run& run, const StoredCell& cell, std::uint32_t metric) {
  return unclean_trials(cell).events <= 1 && !breaks_a_limit(run, cell) &&
         (&cell == &run.screened.front() || !check_results(run, cell, run.screened.front()).difference) &&
         !find_shortfall(run, cell, run.screened.front(), metric, Strictness::flattering);
}

void judge_eligibility(const Run& run, Judgement& judgement) {
  if (!judgement.objective) return;
  const auto objective = *judgement.objective;
  const auto usual = cell_with_usual_work(run);
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    auto& eligibility = judgement.cells[cell].eligibility;
    // With several baselines, cells are meant to do different work.
    const auto rival = run.recipe.judging.equal_params ? run.cells[cell].baseline.value_or(cell) : usual;
    eligibility.shortfall = find_shortfall(run, run.cells[cell], run.cells[rival], objective, Strictness::flattering);
    eligibility.flaw = own_flaw(run, judgement, cell, objective);
  }
  judge_failure_counts(run, judgement, objective);
}

}  // namespace aorta
