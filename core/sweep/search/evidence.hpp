#pragma once

#include <random>
#include <span>
#include <vector>

#include "core/sweep/search/suggest.hpp"

namespace aorta {

// As much of a search's past as a model can learn from in the time that a choice may take.
struct SearchEvidence {
  static constexpr std::size_t most_successes = 120;
  static constexpr std::size_t most_failures = 40;

  std::vector<Point> successes;  // best first
  std::vector<double> scores;    // the normal scores of their ranks, so that neither units nor outliers matter
  std::vector<Point> failures;
};

SearchEvidence gather_search_evidence(std::span<const Evaluated> evaluated, std::mt19937_64& random);

}  // namespace aorta
