#pragma once

#include "core/judge/causes/attribution.hpp"

namespace aorta {

// Each kernel's counter metrics over a cell's passing trials.
KernelFigures typical_kernel_figures(const StoredCell& cell);

// Fills in the counter metrics that moved the same way as each kernel's time per call, by more than they vary
// from trial to trial.
void explain_by_counters(const Run& run, const StoredCell& candidate, const KernelFigures& before,
                         const KernelFigures& after, std::vector<KernelChange>& changes);

}  // namespace aorta
