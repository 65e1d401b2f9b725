#pragma once

#include "core/sweep/ledger.hpp"

// Trials side by side on this host. A lane is a thread with its own launcher and plugin worker, and its own device if
// the recipe names devices. Both functions rethrow the first lane's failure, once the others have ended their trials.
namespace aorta {

// With devices a lane takes whole rounds, so that every cell meets every device equally often.
void run_rounds_side_by_side(const SweepPlan& plan, const Collectors& collectors, Ledger& ledger);

// For `order: sequential`. With devices, trial N of every cell runs on the same one.
void run_cell_side_by_side(const SweepPlan& plan, const Collectors& collectors, Ledger& ledger, std::size_t cell);

}  // namespace aorta
