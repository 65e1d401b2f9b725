#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "core/sweep/search/suggest.hpp"

namespace aorta {

// One respect in which two values differ. A numeric feature lies between 0 and 1; `identity` is the value's index.
enum class ValueFeature { identity, position, power_of_two, alignment };

// Which values of one dimension are alike. The dimension must outlive it.
class ValueScale {
 public:
  explicit ValueScale(const Dimension& dimension);

  std::uint32_t size() const { return size_; }
  const std::vector<ValueFeature>& features() const { return features_; }
  float measure(ValueFeature feature, std::uint32_t index) const;

  // Another value, more often a near or a round one than not. There must be at least two.
  std::uint32_t step_from(std::uint32_t index, std::mt19937_64& random) const;
  // Any value, with each order of magnitude of its rank about as likely.
  std::uint32_t smallish(std::mt19937_64& random) const;

 private:
  bool is_ordered() const { return !ascending_.empty(); }
  double position(std::uint32_t index) const;
  std::uint32_t roundest_between(std::uint32_t low_rank, std::uint32_t high_rank) const;

  std::uint32_t size_;
  std::span<const double> numbers_;
  std::vector<std::uint32_t> ascending_;  // the index of each rank
  std::vector<std::uint32_t> ranks_;      // the rank of each index
  int fewest_twos_ = 0;
  int most_twos_ = 0;
  std::vector<ValueFeature> features_;
};

}  // namespace aorta
