#include "core/judge/history/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/judge/statistics/distributions.hpp"
#include "core/judge/thresholds.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_changes = 60;
constexpr std::size_t least_nights_of_drift = 6;
// A drift over fewer nights than this must fit the figures much better to be believed.
constexpr double nights_of_plain_drift = 12;
// The penalty for a slope, as a share of the penalty for a change of level. Both were found by simulation.
constexpr double slope_penalty_share = 0.9;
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

  // `scatter` is the variance of the move from one night to the next, less any drift.
  LevelFit(const std::vector<double>& nights, double correlation, double penalty, double scatter)
      : nights_(nights),
        rho_(correlation),
        penalty_(penalty),
        slope_price_(slope_penalty_share * penalty * (least_variance + scatter * (1 + correlation) / 2)),
        sums_(nights.size()),
        timed_sums_(nights.size()),
        squares_(nights.size()) {
    for (std::size_t at = 1; at < nights.size(); ++at) {
      const double news = nights[at] - rho_ * nights[at - 1];
      sums_[at] = sums_[at - 1] + news;
      timed_sums_[at] = timed_sums_[at - 1] + news * static_cast<double>(at);
      squares_[at] = squares_[at - 1] + news * news;
    }
  }

  // Twice the negative log likelihood, and the penalty for each change and each slope.
  double score(const Bounds& bounds) const {
    const auto count = static_cast<double>(nights_.size());
    double squares = count * least_variance;
    double penalties = 0;
    for (std::size_t at = 1; at < bounds.size(); ++at) {
      const auto fit = fit_of(bounds[at - 1], bounds[at]);
      squares += fit.squares;
      penalties += penalty_ * (1 + slope_penalty_share * fit.slope_weight) - std::log1p(-rho_ * rho_);
    }
    return count * std::log(squares) + penalties;
  }

  struct Fit {
    double squares = 0;
    double slope_weight = 0;  // how dear its slope is; 0 if it is flat
  };

  // Least squares on what is new each night. The stretch gets a slope if that saves more than its price.
  Fit fit_of(std::size_t from, std::size_t to) const {
    const double first_weight = 1 - rho_ * rho_;
    const double rest = 1 - rho_;
    const auto later = static_cast<double>(to - from - 1);
    const double news = sums_[to - 1] - sums_[from];
    const double sum = first_weight * nights_[from] + rest * news;
    const double weight = first_weight + rest * rest * later;
    const double flat = std::max(
        0.0, first_weight * nights_[from] * nights_[from] + squares_[to - 1] - squares_[from] - sum * sum / weight);
    if (to - from < least_nights_of_drift) return {flat};
    // With a slope of 1, the news of the k-th later night is rest * k + rho.
    const double ks = later * (later + 1) / 2;
    const double shared = rest * (rest * ks + rho_ * later);
    const double own = rest * rest * ks * (2 * later + 1) / 3 + 2 * rest * rho_ * ks + rho_ * rho_ * later;
    const double timed = timed_sums_[to - 1] - timed_sums_[from] - static_cast<double>(from) * news;
    const double saved =
        std::pow(rest * timed + rho_ * news - shared * sum / weight, 2) / (own - shared * shared / weight);
    // A few nights line up by chance more easily.
    const double dearness = std::max(1.0, std::pow(nights_of_plain_drift / (later + 1), 2));
    return saved > slope_price_ * dearness ? Fit{std::max(0.0, flat - saved), dearness} : Fit{flat};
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
    const auto fit = fit_of(from, to);
    return fit.squares + slope_price_ * fit.slope_weight;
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
  double slope_price_;  // in squares
  std::vector<double> sums_;
  std::vector<double> timed_sums_;
  std::vector<double> squares_;
};

double scatter_of_moves(const std::vector<double>& nights) {
  std::vector<double> moves;
  for (std::size_t at = 1; at < nights.size(); ++at) moves.push_back(nights[at] - nights[at - 1]);
  return moves.empty() ? 0 : std::pow(robust_deviation(moves), 2);
}

// The mean of the nights, or the straight line through them.
Level level_through(std::size_t from, const std::vector<double>& nights, bool is_drifting) {
  Level level{from, nights.size(), mean_of(nights)};
  if (!is_drifting) return level;
  const double middle = static_cast<double>(nights.size() - 1) / 2;
  double squares = 0;
  for (std::size_t at = 0; at < nights.size(); ++at) {
    level.slope += (static_cast<double>(at) - middle) * nights[at];
    squares += std::pow(static_cast<double>(at) - middle, 2);
  }
  level.slope /= squares;
  level.value -= level.slope * middle;
  return level;
}

}  // namespace

Levels find_levels(const std::vector<double>& nights, double one_of) {
  if (nights.empty()) return {};
  // Found by simulation: tests/unit/history_test.cpp. It hardly depends on the number of nights.
  const double penalty = 15 + 2.8 * std::log(one_of);
  auto calm = without_odd_nights(nights);
  const double origin = calm.front();
  for (double& night : calm) night -= origin;

  const double scatter = scatter_of_moves(calm);
  Levels found;
  LevelFit::Bounds bounds;
  double least = HUGE_VAL;
  for (const double correlation : {0.0, 0.25, 0.45, 0.6, 0.75, 0.9}) {
    const LevelFit fit(calm, correlation, penalty, scatter);
    auto own = fit.best_bounds();
    if (const double score = fit.score(own); score < least || bounds.empty())
      std::tie(least, bounds, found.correlation) = std::tuple(score, own, correlation);
  }
  const LevelFit fit(calm, found.correlation, penalty, scatter);
  double squares = 0;
  for (std::size_t at = 1; at < bounds.size(); ++at) {
    const std::vector own(calm.begin() + static_cast<std::ptrdiff_t>(bounds[at - 1]),
                          calm.begin() + static_cast<std::ptrdiff_t>(bounds[at]));
    auto& level = found.levels.emplace_back(
        level_through(bounds[at - 1], own, fit.fit_of(bounds[at - 1], bounds[at]).slope_weight > 0));
    for (std::size_t night = 0; night < own.size(); ++night)
      squares += std::pow(own[night] - level.value_after(night), 2);
    level.value += origin;
  }
  found.deviation = std::sqrt(
      least_variance + squares / static_cast<double>(std::max<std::size_t>(nights.size() - found.levels.size(), 1)));
  return found;
}

std::optional<double> chance_of_night(const Levels& history, double night) {
  if (history.levels.empty()) return std::nullopt;
  const auto& last = history.levels.back();
  const auto count = static_cast<double>(last.from + last.nights);
  if (count < thresholds::least_earlier_runs) return std::nullopt;
  // A short history shows less correlation than it has.
  const double rho = std::clamp(history.correlation, 0.5, 0.75);
  const double nights_worth_one = (1 + rho) / (1 - rho);
  const double degrees =
      std::max(2.0, count * (1 - rho * rho) / (1 + rho * rho) - static_cast<double>(history.levels.size()));
  const double error =
      history.deviation *
      std::sqrt(1 + nights_worth_one / count + std::min(1.0, nights_worth_one / static_cast<double>(last.nights)));
  return two_sided_p((night - last.last_value()) / error, degrees) / 2;
}

}  // namespace aorta
