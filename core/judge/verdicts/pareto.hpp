#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

struct CostPair {
  double first = 0;
  double second = 0;
  std::size_t cell = 0;
};

// Those that no other beats on both, by the first cost.
std::vector<std::size_t> unbeaten_cells(std::vector<CostPair> pairs);

// By typical values, among the cells that could be the best. Nothing unless the run
// has two objectives.
std::optional<ParetoFront> find_pareto_front(const Run& run, const Judgement& judgement);

}  // namespace aorta
