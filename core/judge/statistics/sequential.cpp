#include "core/judge/statistics/sequential.hpp"

#include <algorithm>
#include <cmath>

#include "support/averages.hpp"

namespace aorta {
namespace {

// Of the effects that are expected, in units of the noise's variance.
constexpr double prior_variance = 3;

constexpr std::size_t least_rounds_to_find_spikes = 5;

// About a fifth. More than this are no spikes, but how the command behaves.
std::size_t most_spikes_among(std::size_t rounds) { return (rounds + 2) / 5; }

// One round's two values, without saying which side had which.
struct Unordered {
  double sum = 0;
  double size = 0;  // of the difference
};

// What rounds are usually like, and so which are spoilt by a spike.
class UsualRound {
 public:
  explicit UsualRound(const std::vector<Unordered>& rounds) {
    std::vector<double> sums;
    std::vector<double> sizes;
    for (const auto& [sum, size] : rounds) {
      sums.push_back(sum);
      sizes.push_back(size);
    }
    usual_ = {median_of(sums), median_of(sizes)};
    std::vector<double> distances;
    for (const auto& [sum, size] : rounds)
      distances.insert(distances.end(), {std::abs(sum - usual_.sum), std::abs(size - usual_.size)});
    // The second factor makes up for how near a small sample lies to its own median.
    deviation_ = 1.4826 * median_of(distances) / (1 - 1.3 / static_cast<double>(rounds.size()));
    // Spikes raise a time and lower a rate, so they are looked for at the end that reaches further.
    const auto [least, most] = std::ranges::minmax(sums);
    way_ = most - usual_.sum >= usual_.sum - least ? 1 : -1;
  }

  double size() const { return usual_.size; }

  // Over 1 is suspect, and over 2 is surely a spike.
  double oddness_of(const Unordered& round) const {
    constexpr double suspect_deviations = 1.75;
    constexpr double wild_sizes = 4;
    // If both values moved alike, the machine changed its speed and the pair still holds.
    const bool has_moved_alike = round.size < usual_.size / 2;
    const double by_sum = deviation_ > 0 && !has_moved_alike ? excess_of(round) / (suspect_deviations * deviation_) : 0;
    const double by_size = usual_.size > 0 ? round.size / (wild_sizes * usual_.size) : 0;
    return std::max(by_sum, by_size > 1 ? 2 * by_size : 0);
  }

  // Whether the value without the spike is where the better of a round's two usually is. The spike then only widened a
  // difference that was there, and the round still shows which side is ahead.
  bool was_only_widened(const Unordered& round) const {
    return excess_of(round) - (round.size - usual_.size) < usual_.size;
  }

 private:
  double excess_of(const Unordered& round) const { return way_ * (round.sum - usual_.sum); }

  Unordered usual_;
  double deviation_ = 0;
  double way_ = 1;
};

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

std::vector<double> differences_without_spikes(const std::vector<double>& one, const std::vector<double>& other) {
  std::vector<double> differences;
  std::vector<Unordered> rounds;
  for (std::size_t at = 0; at < one.size(); ++at)
    rounds.push_back({one[at] + other[at], std::abs(differences.emplace_back(other[at] - one[at]))});
  if (rounds.size() < least_rounds_to_find_spikes) return differences;
  const UsualRound usual(rounds);
  std::vector<double> oddness;
  for (const auto& round : rounds) oddness.push_back(usual.oddness_of(round));
  // Only the oddest few count as spikes, and none if there are more sure ones than that.
  const auto first_to_stay = oddness.begin() + static_cast<std::ptrdiff_t>(most_spikes_among(rounds.size()));
  std::ranges::nth_element(oddness, first_to_stay, std::greater());
  if (*first_to_stay > 2) return differences;
  std::vector<double> kept;
  for (std::size_t at = 0; at < rounds.size(); ++at) {
    if (usual.oddness_of(rounds[at]) <= std::max(1.0, *first_to_stay)) {
      kept.push_back(differences[at]);
    } else if (usual.was_only_widened(rounds[at])) {
      kept.push_back(std::clamp(differences[at], -usual.size(), usual.size()));
    }
  }
  return kept;
}

}  // namespace aorta
