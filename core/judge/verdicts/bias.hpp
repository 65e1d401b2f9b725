#pragma once

#include "core/judge/statistics/estimates.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Withholds each of the cell's verdicts that something other than its speed could account for: missing or trimmed
// trials, missing records, less work, or the order of the trials. What flatters the candidate cannot account for
// "worse", nor what flatters the baseline for "better".
void withhold_biased(const Run& run, std::size_t cell, std::optional<std::uint32_t> objective,
                     std::span<const CarryOver> carry_overs, std::span<Comparison> comparisons);

// The change in the plain mean of every trial, as a fraction that is positive if the cell is worse than its baseline.
double untrimmed_harm(const Run& run, const StoredCell& cell, const Comparison& comparison);

}  // namespace aorta
