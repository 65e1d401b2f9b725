#include "core/judge/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/judge/student.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_changes = 60;
constexpr double least_variance = 1e-10;  // for figures that have no noise

// One or two nights that stand far from their neighbours become like them. A step is left as it is.
std::vector<double> without_odd_nights(const std::vector<double>& nights) {
  if (nights.size() < 5) return nights;
  std::vector<double> moves;
  for (std::size_t at = 1; at < nights.size(); ++at) moves.push_back(std::abs(nights[at] - nights[at - 1]));
  const double far = 4.5 * 1.4826 * median_of(moves) / std::sqrt(2);
  auto calm = nights;
  const auto last = std::ssize(nights) - 1;
  for (std::ptrdiff_t at = 0; at <= last; ++at) {
    const auto centre = std::clamp<std::ptrdiff_t>(at, 1, last - 1);
    const auto reach = std::min({std::ptrdiff_t{2}, centre, last - centre});
    const double usual = median_of({nights.begin() + centre - reach, nights.begin() + centre + reach + 1});
    if (auto& night = calm[static_cast<std::size_t>(at)]; std::abs(night - usual) > far) night = usual;
  }
  return calm;
}

// The likeliest levels at one correlation. Bounds start with 0 and end with the number of nights.
class LevelFit {
 public:
  using Bounds = std::vector<std::size_t>;

  LevelFit(const std::vector<double>& nights, double correlation, double penalty)
      : nights_(nights), rho_(correlation), penalty_(penalty), sums_(nights.size()), squares_(nights.size()) {
    for (std::size_t at = 1; at < nights.size(); ++at) {
      const double news = nights[at] - rho_ * nights[at - 1];
      sums_[at] = sums_[at - 1] + news;
      squares_[at] = squares_[at - 1] + news * news;
    }
  }

  // Twice the negative log likelihood, and the penalty for each change.
  double score(const Bounds& bounds) const {
    const auto count = static_cast<double>(nights_.size());
    double squares = count * least_variance;
    for (std::size_t at = 1; at < bounds.size(); ++at) squares += cost(bounds[at - 1], bounds[at]);
    return count * std::log(squares) + static_cast<double>(bounds.size() - 1) * (penalty_ - std::log1p(-rho_ * rho_));
  }

  // A rise and the fall after it pay only together, so it splits on for a while, and then merges again.
  Bounds best_bounds() const {
    constexpr int patience = 4;
    Bounds bounds{0, nights_.size()};
    auto best = bounds;
    const auto is_new_best = [&] {
      settle(bounds);
      const bool is_better = score(bounds) < score(best);
      if (is_better) best = bounds;
      return is_better;
    };
    for (int misses = 0; misses < patience && bounds.size() < most_changes + 2 && split_one(bounds);)
      misses = is_new_best() ? 0 : misses + 1;
    while (bounds.size() > 2) {
      merge_one(bounds);
      is_new_best();
    }
    return best;
  }

 private:
  double cost(std::size_t from, std::size_t to) const {
    const double first_weight = 1 - rho_ * rho_;
    const double sum = first_weight * nights_[from] + (1 - rho_) * (sums_[to - 1] - sums_[from]);
    const double weight = first_weight + (1 - rho_) * (1 - rho_) * static_cast<double>(to - from - 1);
    return std::max(
        0.0, first_weight * nights_[from] * nights_[from] + squares_[to - 1] - squares_[from] - sum * sum / weight);
  }
  double gain(std::size_t from, std::size_t at, std::size_t to) const {
    return cost(from, to) - cost(from, at) - cost(at, to);
  }

  // 0 if the stretch is too short.
  std::size_t best_split(std::size_t from, std::size_t to) const {
    std::size_t best = 0;
    double least = HUGE_VAL;
    for (auto at = from + (from == 0 ? 2 : 3); at + (to == nights_.size() ? 2 : 3) <= to; ++at) {
      if (const double both = cost(from, at) + cost(at, to); both < least) std::tie(best, least) = std::tuple(at, both);
    }
    return best;
  }

  bool split_one(Bounds& bounds) const {
    std::pair<double, std::size_t> best{-HUGE_VAL, 0};
    for (std::size_t end = 1; end < bounds.size(); ++end) {
      if (const auto at = best_split(bounds[end - 1], bounds[end]); at > 0)
        best = std::max(best, {gain(bounds[end - 1], at, bounds[end]), at});
    }
    if (best.second > 0) bounds.insert(std::ranges::lower_bound(bounds, best.second), best.second);
    return best.second > 0;
  }

  void merge_one(Bounds& bounds) const {
    std::pair<double, std::size_t> least{HUGE_VAL, 0};
    for (std::size_t at = 1; at + 1 < bounds.size(); ++at)
      least = std::min(least, {gain(bounds[at - 1], bounds[at], bounds[at + 1]), bounds[at]});
    std::erase(bounds, least.second);
  }

  void settle(Bounds& bounds) const {
    for (std::size_t at = 1; at + 1 < bounds.size(); ++at) bounds[at] = best_split(bounds[at - 1], bounds[at + 1]);
  }

  const std::vector<double>& nights_;
  double rho_;
  double penalty_;
  std::vector<double> sums_;
  std::vector<double> squares_;
};

}  // namespace

Levels find_levels(const std::vector<double>& nights, double one_of) {
  if (nights.empty()) return {};
  // Found by simulation: tests/unit/history_test.cpp. It hardly depends on the number of nights.
  const double penalty = 15 + 2.8 * std::log(one_of);
  auto calm = without_odd_nights(nights);
  const double origin = calm.front();
  for (double& night : calm) night -= origin;

  Levels found;
  LevelFit::Bounds bounds;
  double least = HUGE_VAL;
  for (const double correlation : {0.0, 0.25, 0.45, 0.6, 0.75, 0.9}) {
    const LevelFit fit(calm, correlation, penalty);
    auto own = fit.best_bounds();
    if (const double score = fit.score(own); score < least || bounds.empty())
      std::tie(least, bounds, found.correlation) = std::tuple(score, own, correlation);
  }
  double squares = 0;
  for (std::size_t at = 1; at < bounds.size(); ++at) {
    const std::vector own(calm.begin() + static_cast<std::ptrdiff_t>(bounds[at - 1]),
                          calm.begin() + static_cast<std::ptrdiff_t>(bounds[at]));
    found.levels.push_back({bounds[at - 1], own.size(), origin + mean_of(own)});
    squares += std::pow(deviation_of(own), 2) * static_cast<double>(own.size() - 1);
  }
  found.deviation = std::sqrt(
      least_variance + squares / static_cast<double>(std::max<std::size_t>(nights.size() - found.levels.size(), 1)));
  return found;
}

std::optional<double> chance_of_night(const Levels& history, double night) {
  if (history.levels.empty()) return std::nullopt;
  const auto& last = history.levels.back();
  const auto count = static_cast<double>(last.from + last.nights);
  if (count < 5) return std::nullopt;
  // A short history shows less correlation than it has.
  const double rho = std::clamp(history.correlation, 0.5, 0.75);
  const double nights_worth_one = (1 + rho) / (1 - rho);
  const double degrees =
      std::max(2.0, count * (1 - rho * rho) / (1 + rho * rho) - static_cast<double>(history.levels.size()));
  const double error =
      history.deviation *
      std::sqrt(1 + nights_worth_one / count + std::min(1.0, nights_worth_one / static_cast<double>(last.nights)));
  return two_sided_p((night - last.value) / error, degrees) / 2;
}

}  // namespace aorta
