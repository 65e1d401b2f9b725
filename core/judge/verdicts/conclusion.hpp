#pragma once

#include "core/judge/causes/attribution.hpp"

namespace aorta {

// Gathers what a cell shows against its baseline. The judgement must have its comparisons, times and requirements.
// `changes` are those of the cell's kernels.
Conclusion conclude(const Run& run, std::size_t cell, const Judgement& judgement,
                    const std::vector<KernelChange>& changes);

}  // namespace aorta
