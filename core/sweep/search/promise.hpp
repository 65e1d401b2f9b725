#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/sweep/search/evidence.hpp"
#include "core/sweep/search/surrogate.hpp"

namespace aorta {

// What a point promises: its expected improvement on the best so far, times the chance that it runs at all. Failures
// have a model of their own, since the best setting often lies next to one, and ranking them last would hide it.
class PromiseModel {
 public:
  // There must be a success among the evidence. The rulers must outlive it.
  PromiseModel(std::span<const Ruler> rulers, const SearchEvidence& evidence);

  std::vector<double> promise_of(std::span<const Point> points) const;
  // Makes the point's surroundings less promising, so that a batch spreads out.
  void assume_measured(const Point& point);

 private:
  Surrogate score_;
  std::optional<Surrogate> success_;  // above 0 where a setting runs
  double best_score_;
};

}  // namespace aorta
