#include "core/judge/verdicts/pareto.hpp"

#include <cmath>

namespace aorta {

std::vector<std::size_t> unbeaten_cells(std::vector<CostPair> pairs) {
  std::ranges::stable_sort(pairs, {}, [](const CostPair& each) { return std::pair(each.first, each.second); });
  std::vector<std::size_t> cells;
  CostPair last{NAN, HUGE_VAL};
  for (const auto& pair : pairs) {
    if (pair.second >= last.second && (pair.first != last.first || pair.second != last.second)) continue;
    last = pair;
    cells.push_back(pair.cell);
  }
  return cells;
}

std::optional<ParetoFront> find_pareto_front(const Run& run, const Judgement& judgement) {
  const auto second = run.find_metric(or_none(run.recipe.judging.second_objective));
  if (!judgement.objective || !second || run.metrics[*second].better == Direction::neither) return std::nullopt;
  const std::array metrics{&run.metrics[*judgement.objective], &run.metrics[*second]};
  std::vector<CostPair> pairs;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const auto& judged = judgement.cells[cell];
    const auto cost = [&](const MetricInfo* metric) {
      const auto* centre = find_named(judged.typical, metric->name);
      return centre == nullptr ? NAN : as_cost(centre->value, metric->better);
    };
    if (judged.eligibility.can_win() && !std::isnan(cost(metrics[0]) + cost(metrics[1])))
      pairs.push_back({cost(metrics[0]), cost(metrics[1]), cell});
  }
  if (pairs.empty()) return std::nullopt;
  ParetoFront front{{metrics[0]->name, metrics[1]->name}};
  for (const auto cell : unbeaten_cells(pairs)) front.cells.push_back(run.cells[cell].cell.name);
  return front;
}

}  // namespace aorta
