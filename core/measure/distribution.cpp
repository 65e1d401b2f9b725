#include "core/measure/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace aorta {

double Distribution::middle_of(std::size_t bin) {
  const std::size_t shift = std::max<std::size_t>(bin >> precision_bits, 1) - 1;
  const std::uint64_t lowest = (bin - (shift << precision_bits)) << shift;
  return static_cast<double>(lowest) + static_cast<double>((std::uint64_t{1} << shift) - 1) / 2;
}

void Distribution::cover(std::size_t bin) {
  if (bins_.empty()) first_bin_ = bin;
  if (bin < first_bin_) {
    bins_.insert(bins_.begin(), first_bin_ - bin, 0);
    first_bin_ = bin;
  }
  bins_.resize(std::max(bins_.size(), bin - first_bin_ + 1));
}

void Distribution::compact() {
  if (exact_.empty()) return;
  cover(bin_of(exact_.front()));
  for (const auto value : std::exchange(exact_, {})) add(value);
}

void Distribution::merge(Distribution&& other) {
  if (!other.is_exact()) {
    cover(other.first_bin_);
    cover(other.first_bin_ + other.bins_.size() - 1);
    compact();
    for (std::size_t at = 0; at < other.bins_.size(); ++at)
      bins_[other.first_bin_ - first_bin_ + at] += other.bins_[at];
  }
  for (const auto value : other.exact_) add(value);
  other = Distribution();
}

double Distribution::value_at(std::uint64_t rank) {
  if (is_exact()) {
    const auto position = exact_.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(exact_.begin(), position, exact_.end());
    return static_cast<double>(*position);
  }
  std::size_t at = 0;
  for (; rank >= bins_[at]; ++at) rank -= bins_[at];
  return middle_of(first_bin_ + at);
}

double Distribution::quantile(double q) {
  const auto count = std::accumulate(bins_.begin(), bins_.end(), std::uint64_t{exact_.size()});
  const double rank = q * static_cast<double>(count - 1);
  const double below = value_at(static_cast<std::uint64_t>(rank));
  if (rank == std::floor(rank)) return below;
  // Finding `below` has left the greater values after it.
  const auto next = static_cast<std::uint64_t>(rank) + 1;
  const double above =
      is_exact() ? static_cast<double>(std::ranges::min(std::span(exact_).subspan(next))) : value_at(next);
  return below + (above - below) * (rank - std::floor(rank));
}

}  // namespace aorta
