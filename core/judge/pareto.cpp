#include "core/judge/pareto.hpp"

#include <cmath>

namespace aorta {

std::optional<ParetoFront> find_pareto_front(const Run& run, const Judgement& judgement) {
  const auto second = run.find_metric(or_none(run.recipe.judging.second_objective));
  if (!judgement.objective || !second || run.metrics[*second].better == Direction::neither) return std::nullopt;
  const std::array metrics{&run.metrics[*judgement.objective], &run.metrics[*second]};
  // The share of unclean trials, the two costs, and the cell.
  std::vector<std::tuple<double, double, double, std::size_t>> points;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const auto& judged = judgement.cells[cell];
    const auto cost = [&](const MetricInfo* metric) {
      const auto* centre = find_named(judged.typical, metric->name);
      return centre == nullptr ? NAN : centre->value * (metric->better == Direction::lower ? 1 : -1);
    };
    if (judged.requirements.broken.empty() && !std::isnan(cost(metrics[0]) + cost(metrics[1])))
      points.emplace_back(run.cells[cell].unclean_share(), cost(metrics[0]), cost(metrics[1]), cell);
  }
  if (points.empty()) return std::nullopt;
  std::ranges::sort(points);
  ParetoFront front{{metrics[0]->name, metrics[1]->name}};
  std::pair<double, double> last{NAN, HUGE_VAL};
  for (const auto& [unclean, first_cost, second_cost, cell] : points) {
    if (unclean > std::get<0>(points.front()) ||
        (second_cost >= last.second && std::pair(first_cost, second_cost) != last))
      continue;
    last = {first_cost, second_cost};
    front.cells.push_back(run.cells[cell].cell.name);
  }
  return front;
}

}  // namespace aorta
