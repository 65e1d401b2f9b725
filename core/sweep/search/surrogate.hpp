#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/sweep/search/suggest.hpp"
#include "core/sweep/search/value_scale.hpp"

namespace aorta {

struct Forecast {
  double mean;
  double deviation;
};

// A Gaussian process that learns how much each feature of each dimension matters (Rasmussen and Williams, Gaussian
// Processes for Machine Learning, chapters 2 and 5). Eigen is slow to compile, so it stays in surrogate.cpp.
class Surrogate {
 public:
  // One score for each point, with a spread of about 1. The time is cubic in their number. The scales must outlive it.
  Surrogate(std::span<const ValueScale> scales, std::span<const Point> points, std::span<const double> scores);
  ~Surrogate();

  std::vector<Forecast> forecast(std::span<const Point> points) const;
  // As if the point had scored what is forecast: no mean moves, but little doubt is left near it.
  void assume_measured(const Point& point);

 private:
  struct Fit;
  std::span<const ValueScale> scales_;
  std::unique_ptr<Fit> fit_;
};

}  // namespace aorta
