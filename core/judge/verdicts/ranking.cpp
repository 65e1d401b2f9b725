#include "core/judge/verdicts/ranking.hpp"

namespace aorta {
namespace {

Label label_of_verdict(Verdict verdict) {
  switch (verdict) {
    case Verdict::same: return Label::same;
    case Verdict::better: return Label::better;
    case Verdict::worse: return Label::worse;
    case Verdict::inconclusive: break;
  }
  return Label::inconclusive;
}

// One chance failure does not take a cell's verdict away. Its conclusion and a caution still tell of it.
bool plainly_fails_more(const CellJudgement& judged) {
  const auto& failures = judged.failures;
  return failures.is_higher() && (failures.significant || failures.own.events == failures.own.trials ||
                                  judged.eligibility.flaw == Flaw::failures || judged.eligibility.may_fail_more);
}

}  // namespace

bool have_a_common_order(const Run& run, const Judgement& judgement) {
  const auto baselines = std::ranges::count_if(run.cells, [](const StoredCell& cell) { return !cell.baseline; });
  return judgement.objective && !run.recipe.steering.bisect && baselines <= 1;
}

void rank_cells(const Run& run, Judgement& judgement) {
  if (!have_a_common_order(run, judgement)) return;
  const auto& objective = run.metrics[judgement.objective.value()];
  std::vector<std::tuple<bool, bool, bool, double, std::size_t>> order;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const auto& judged = judgement.cells[cell];
    const auto* figure = find_named(judged.typical, objective.name);
    const bool is_best = judgement.best && judgement.best->cell == run.cells[cell].cell.name;
    order.emplace_back(!is_best, figure == nullptr, !judged.eligibility.can_win(),
                       figure != nullptr ? as_cost(figure->value, objective.better) : 0, cell);
  }
  std::ranges::sort(order);
  for (std::size_t place = 0; place < order.size(); ++place)
    judgement.cells[std::get<std::size_t>(order[place])].rank = place + 1;
}

std::optional<Label> label_of_cell(const StoredCell& cell, const CellJudgement& judged) {
  if (plainly_fails_more(judged)) return Label::fails_more;
  if (!judged.requirements.broken.empty() && cell.count(TrialVerdict::pass) > 0) return Label::unfit;
  if (judged.results.difference) return Label::differs;
  if (!judged.conclusion) return std::nullopt;
  const auto verdict = judged.conclusion->verdict;
  if (!verdict) return Label::not_timed;
  if (verdict == Verdict::inconclusive && cell.cell.stopped == Stop::dropped) return Label::dropped;
  return judged.conclusion->withheld ? Label::withheld : label_of_verdict(*verdict);
}

Label label_of_comparison(const Comparison& comparison, Direction better) {
  if (comparison.withheld) return Label::withheld;
  // A metric that has no better direction can still change for certain.
  if (better == Direction::neither && comparison.significant && comparison.verdict == Verdict::inconclusive)
    return Label::changed;
  return label_of_verdict(comparison.verdict);
}

}  // namespace aorta
