#include "core/judge/sequential.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/averages.hpp"

namespace aorta {
namespace {

// Of the effects that are expected, in units of the noise's variance.
constexpr double prior_variance = 3;

// More than this are no spikes, but how the command behaves.
bool are_rare(std::ptrdiff_t count, std::size_t of) { return 5 * static_cast<std::size_t>(count) <= of + 2; }

}  // namespace

double sequential_p(double t, double degrees_of_freedom, double count) {
  const double k = 1 + prior_variance * count;
  const double ratio = std::min(t * t, 1e100) / degrees_of_freedom;
  const double log_evidence =
      (degrees_of_freedom + 1) / 2 * (std::log1p(ratio) - std::log1p(ratio / k)) - std::log(k) / 2;
  return std::exp(-std::max(0.0, log_evidence));
}

double sequential_critical_t(double alpha, double degrees_of_freedom, double count) {
  const double k = 1 + prior_variance * count;
  const double q = std::pow(std::sqrt(k) / alpha, 2 / (degrees_of_freedom + 1));
  return q < k ? std::sqrt(degrees_of_freedom * (q - 1) / (1 - q / k)) : HUGE_VAL;
}

void tame_spikes(std::vector<double>& one, std::vector<double>& other, bool paired) {
  constexpr double far = 3;
  constexpr double near = 2;
  const auto count = std::min(one.size(), other.size());
  if (count < least_to_tame) return;
  const std::array sides{&one, &other};
  const std::array medians{median_of(one), median_of(other)};
  std::array<std::vector<double>, 2> distances;
  for (const std::size_t side : {0, 1}) {
    for (const double value : *sides.at(side)) distances.at(side).push_back(std::abs(value - medians.at(side)));
  }
  auto pooled = distances[0];
  pooled.insert(pooled.end(), distances[1].begin(), distances[1].end());
  // The second factor makes up for how near a small sample lies to its own median.
  const double deviation = 1.4826 * median_of(pooled) / (1 - 1.3 / static_cast<double>(count));
  for (const std::size_t side : {0, 1}) {
    // A side that is noisier throughout has no spikes for that.
    const double own = std::max(deviation, median_of(distances.at(side)));
    const auto is_far = [&](double distance) { return distance > 2 * far * own; };
    if (!are_rare(std::ranges::count_if(distances.at(side), is_far), distances.at(side).size())) continue;
    for (std::size_t at = 0; own > 0 && at < sides.at(side)->size(); ++at) {
      if (distances.at(side)[at] <= far * own || (paired && distances.at(1 - side)[at] > far * own)) continue;
      auto& value = (*sides.at(side))[at];
      value = medians.at(side) + std::copysign(near * own, value - medians.at(side));
    }
  }
}

void drop_wild_differences(std::vector<double>& differences) {
  constexpr double wild = 4;
  if (differences.size() < least_to_tame) return;
  auto sizes = differences;
  for (double& size : sizes) size = std::abs(size);
  const double limit = wild * median_of(std::move(sizes));
  const auto is_wild = [&](double each) { return std::abs(each) > limit; };
  if (limit > 0 && are_rare(std::ranges::count_if(differences, is_wild), differences.size()))
    std::erase_if(differences, is_wild);
}

}  // namespace aorta
