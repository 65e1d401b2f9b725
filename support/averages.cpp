#include "support/averages.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace aorta {

double percentile(const std::vector<double>& sorted, double q) {
  const double rank = q * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return sorted[below] + (sorted[std::min(below + 1, sorted.size() - 1)] - sorted[below]) * (rank - std::floor(rank));
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return percentile(values, 0.5);
}

double robust_deviation(std::vector<double> values) {
  const double centre = median_of(values);
  for (double& value : values) value = std::abs(value - centre);
  return 1.4826 * median_of(std::move(values));
}

double mean_of(const std::vector<double>& values) {
  return values.empty() ? 0 : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double deviation_of(const std::vector<double>& values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return values.size() < 2 ? 0 : std::sqrt(squares / static_cast<double>(values.size() - 1));
}

}  // namespace aorta
