#pragma once

#include "core/judge/statistics.hpp"
#include "core/store/run.hpp"

namespace aorta {

// For each cell, its comparisons with its baseline on every metric and kernel. One correction covers all of them.
std::vector<std::vector<Comparison>> compare_cells(const Run& run);
// One for each cell.
std::vector<FailureRate> compare_failure_rates(const Run& run);

Direction better_direction(const Run& run, const Comparison& comparison);
Samples metric_samples(const StoredCell& cell, std::uint32_t metric);

}  // namespace aorta
