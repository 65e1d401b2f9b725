#include "core/sweep/search/value_scale.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace aorta {
namespace {

// Beyond 256, hardware rarely cares how round a size is.
constexpr int most_twos_that_matter = 8;

// 0 for a number that could not be a size.
std::uint64_t as_whole_size(double number) {
  const auto whole = number >= 1 && number < 1e18 ? static_cast<std::uint64_t>(number) : 0;
  return static_cast<double>(whole) == number ? whole : 0;
}

int factors_of_two(double number) {
  const auto whole = as_whole_size(number);
  return whole == 0 ? 0 : std::min(std::countr_zero(whole), most_twos_that_matter);
}

bool is_power_of_two_size(double number) { return number == 0 || std::has_single_bit(as_whole_size(number)); }

// From 1 to `limit`, with each doubling as likely.
std::uint32_t draw_any_magnitude(std::uint32_t limit, std::mt19937_64& random) {
  const auto bits = random() % (static_cast<std::uint64_t>(std::bit_width(limit)) + 1);
  return static_cast<std::uint32_t>(1 + random() % std::min<std::uint64_t>(std::uint64_t{1} << bits, limit));
}

}  // namespace

ValueScale::ValueScale(const Dimension& dimension) : size_(dimension.size), numbers_(dimension.numbers) {
  if (size_ < 2) return;
  features_.push_back(ValueFeature::identity);
  if (numbers_.size() != size_ || !std::ranges::all_of(numbers_, [](double number) { return std::isfinite(number); }))
    return;
  ascending_.resize(size_);
  std::iota(ascending_.begin(), ascending_.end(), 0U);
  if (!std::ranges::is_sorted(numbers_))
    std::ranges::stable_sort(ascending_, {}, [&](std::uint32_t index) { return numbers_[index]; });
  ranks_.resize(size_);
  for (std::uint32_t rank = 0; rank < size_; ++rank) ranks_[ascending_[rank]] = rank;

  if (size_ == 2) return;
  features_.push_back(ValueFeature::position);
  // Among very few values, or powers of two alone, roundness tells nothing that the other features do not.
  const auto powers = std::ranges::count_if(numbers_, is_power_of_two_size);
  if (size_ < 5 || powers == std::ssize(numbers_)) return;
  if (powers > 1) features_.push_back(ValueFeature::power_of_two);
  fewest_twos_ = most_twos_that_matter;
  for (const double number : numbers_) {
    fewest_twos_ = std::min(fewest_twos_, factors_of_two(number));
    most_twos_ = std::max(most_twos_, factors_of_two(number));
  }
  if (most_twos_ > fewest_twos_) features_.push_back(ValueFeature::alignment);
}

float ValueScale::measure(ValueFeature feature, std::uint32_t index) const {
  switch (feature) {
    case ValueFeature::identity: return static_cast<float>(index);
    case ValueFeature::position: return static_cast<float>(position(index));
    case ValueFeature::power_of_two: return is_power_of_two_size(numbers_[index]) ? 1 : 0;
    case ValueFeature::alignment:
      return static_cast<float>(factors_of_two(numbers_[index]) - fewest_twos_) /
             static_cast<float>(most_twos_ - fewest_twos_);
  }
  return 0;
}

// Halfway between the user's spacing and a log scale, since either may be the one that the cost follows.
double ValueScale::position(std::uint32_t index) const {
  const double by_rank = static_cast<double>(ranks_[index]) / (size_ - 1);
  const double least = numbers_[ascending_.front()];
  const double most = numbers_[ascending_.back()];
  if (least <= 0 || !std::isnormal(std::log(most / least))) return by_rank;
  return (by_rank + std::log(numbers_[index] / least) / std::log(most / least)) / 2;
}

// The rank of the first value that reaches the range's multiple of the greatest power of two.
std::uint32_t ValueScale::roundest_between(std::uint32_t low_rank, std::uint32_t high_rank) const {
  const auto low = as_whole_size(numbers_[ascending_[low_rank]]);
  const auto high = as_whole_size(numbers_[ascending_[high_rank]]);
  if (low == 0 || high == 0) return low_rank;
  const auto roundest = static_cast<double>(high & ~(std::bit_floor((low - 1) ^ high) - 1));
  const auto found = std::ranges::lower_bound(ascending_, roundest, {}, [&](auto index) { return numbers_[index]; });
  return ranks_[*found];
}

std::uint32_t ValueScale::step_from(std::uint32_t index, std::mt19937_64& random) const {
  if (!is_ordered() || random() % 3 == 0)
    return static_cast<std::uint32_t>((std::uint64_t{index} + 1 + random() % (size_ - 1)) % size_);
  const auto rank = ranks_[index];
  const bool up = rank == 0 || (rank < size_ - 1 && random() % 2 == 0);
  const auto distance = draw_any_magnitude(up ? size_ - 1 - rank : rank, random);
  if (most_twos_ > fewest_twos_ && random() % 2 == 0)
    return ascending_[up ? roundest_between(rank + 1, rank + distance) : roundest_between(rank - distance, rank - 1)];
  return ascending_[up ? rank + distance : rank - distance];
}

std::uint32_t ValueScale::smallish(std::mt19937_64& random) const {
  return is_ordered() ? ascending_[draw_any_magnitude(size_, random) - 1]
                      : static_cast<std::uint32_t>(random() % size_);
}

}  // namespace aorta
