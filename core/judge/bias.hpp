#pragma once

#include "core/judge/statistics.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Trials far worse than the rest, which a trimmed mean hides.
struct SlowTail {
  std::size_t count = 0;
  std::size_t trials = 0;
  double worst = 0;       // as a multiple of the median
  double plain_mean = 0;  // of every trial
  double mean_of_rest = 0;
};

SlowTail find_slow_tail(const Run& run, const StoredCell& cell, std::uint32_t metric);

// Withholds each of the cell's verdicts that missing or trimmed trials, or missing records, could account for. What
// flatters the candidate cannot account for "worse", nor what flatters the baseline for "better".
void withhold_biased(const Run& run, const StoredCell& cell, std::span<Comparison> comparisons);

// Why, to follow "because": "it timed out more often".
std::string describe_bias(const Comparison& comparison);

}  // namespace aorta
