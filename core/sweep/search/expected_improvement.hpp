#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/sweep/search/evidence.hpp"
#include "core/sweep/search/surrogate.hpp"

namespace aorta {

// How much a point is worth trying: its expected improvement on the best so far, times the chance that it runs at all.
// Failures have a model of their own, since the best setting often lies next to one, and ranking them last would hide
// it.
class ExpectedImprovement {
 public:
  // There must be a success among the evidence. The scales must outlive it.
  ExpectedImprovement(std::span<const ValueScale> scales, const SearchEvidence& evidence);

  std::vector<double> improvements_at(std::span<const Point> points) const;
  // Makes the point's surroundings less promising, so that a batch spreads out.
  void assume_measured(const Point& point);

 private:
  Surrogate score_;
  std::optional<Surrogate> success_;  // above 0 where a setting runs
  double best_score_;
};

}  // namespace aorta
