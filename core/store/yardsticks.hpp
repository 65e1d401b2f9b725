#pragma once

#include "core/store/run.hpp"

namespace aorta {

inline constexpr const char* benchmark_mean_metric = "benchmark_mean";

// Decides which figures are a fair measure of the run's cells, once they have their baselines:
// - Under `steps`, a trial's wall time is mostly its start, and its totals depend on when it was ended.
// - Where a step holds more items in one cell than in another, its time says nothing, and items a second do.
// - Several benchmarks get their geometric mean, over those that every passing trial gave.
// A figure that is no fair measure loses its direction, unless the recipe names it.
void settle_yardsticks(Run& run);

}  // namespace aorta
