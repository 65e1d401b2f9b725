#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace aorta {

// Durations, for quantiles. It keeps every value until compact() turns it into a histogram, whose size does not
// grow with the count and whose quantiles are within 0.8%.
class Distribution {
 public:
  void add(std::int64_t value) {
    if (bins_.empty()) {
      exact_.push_back(value);
      return;
    }
    const auto bin = bin_of(value);
    if (bin - first_bin_ >= bins_.size()) cover(bin);
    ++bins_[bin - first_bin_];
  }

  void merge(Distribution&& other);
  void compact();
  std::size_t exact_count() const { return exact_.size(); }
  bool is_exact() const { return bins_.empty(); }

  // Interpolates at rank q(n - 1). There must be a value.
  double quantile(double q);

 private:
  static constexpr unsigned precision_bits = 6;

  // Each power of two is cut into 64 equal bins.
  static std::size_t bin_of(std::int64_t value) {
    const auto bits = static_cast<std::uint64_t>(value);
    const auto shift = static_cast<std::size_t>(std::bit_width(bits >> (precision_bits + 1)));
    return (shift << precision_bits) + (bits >> shift);
  }
  static double middle_of(std::size_t bin);
  void cover(std::size_t bin);
  double value_at(std::uint64_t rank);

  std::vector<std::int64_t> exact_;
  std::vector<std::uint32_t> bins_;
  std::size_t first_bin_ = 0;
};

}  // namespace aorta
