#pragma once

#include "core/judge/statistics/estimates.hpp"

// Estimates play down a few slow trials, because those are mostly the machine's doing. But a cell can also be slow now
// and then by its own fault, and so worse on average than its typical trial suggests. This tells the two apart.
namespace aorta {

// The trials of a cell that were much worse than its others. A cost is the figure turned so that less is better: a
// rate counts by its reciprocal, which is the time that it stands for.
struct SlowTail {
  Incidence slow;
  double worst = 0;  // as a multiple of the median
  double mean_cost = 0;
  double cost_of_slow = 0;
  double cost_of_rest = 0;
  double error_of_rest = 0;  // the standard error of that

  // The change in the mean cost from `other` to this, as a fraction.
  double harm_against(const SlowTail& other) const;
};

// Those that are plainly apart from the rest, and worth telling the user of.
SlowTail find_far_slower_trials(const Samples& samples, Direction better);
// All that could move the mean by the threshold, if they turned out to be common.
SlowTail find_slow_trials(const Samples& samples, Direction better, double threshold);

// Whether the cell has shown slow trials, may have them in a further quarter of its trials than `other` does, and
// would then be worse than `other` by more than `margin`. It may be asked after every round.
bool may_be_often_slow(const SlowTail& own, const SlowTail& other, double margin);

}  // namespace aorta
