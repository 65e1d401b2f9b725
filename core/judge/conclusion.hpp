#pragma once

#include <span>

#include "core/judge/attribution.hpp"
#include "core/judge/comparisons.hpp"

namespace aorta {

// What one cell shows against its baseline, in a sentence or two: {cell, verdict, metric, text}.
Value conclude(const Run& run, std::size_t cell, std::span<const Comparison> comparisons,
               const std::vector<KernelChange>& changes, const std::vector<FailureRate>& rates);

// One sentence on all the conclusions; null if they are few enough to read at a glance.
Value overview_of(const Value& conclusions);

}  // namespace aorta
