#include "core/judge/verdicts/importance.hpp"

#include <cmath>
#include <map>

#include "core/judge/statistics/distributions.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_axes_paired = 10;

// An axis, or a pair of them: the level that each cell is at.
struct Factor {
  std::vector<std::size_t> level_of_cell;
  std::size_t levels = 0;
};

template <typename Key>
Factor factor_of(std::size_t cells, const Key& key_of) {
  std::map<decltype(key_of(0)), std::size_t> levels;
  Factor factor;
  for (std::size_t cell = 0; cell < cells; ++cell)
    factor.level_of_cell.push_back(levels.try_emplace(key_of(cell), levels.size()).first->second);
  factor.levels = levels.size();
  return factor;
}

// A search meets most values of a long numeric axis once, which would leave nothing to tell an effect from noise by.
Factor in_bands(Factor factor, const std::vector<const Cell*>& cells, const std::string& axis) {
  const auto bands = std::clamp<std::size_t>(cells.size() / 6, 2, 10);
  std::vector<double> numbers;
  for (const auto* cell : cells) {
    if (const auto number = parse_number(value_named(cell->settings, axis))) numbers.push_back(*number);
  }
  if (factor.levels <= bands || numbers.size() < cells.size()) return factor;
  auto values = numbers;
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return factor_of(cells.size(), [&](std::size_t cell) {
    return static_cast<std::size_t>(std::ranges::lower_bound(values, numbers[cell]) - values.begin()) * bands /
           values.size();
  });
}

struct Variance {
  double squares = 0;
  double degrees = 0;

  double mean() const { return degrees > 0 ? squares / degrees : 0; }
};

// The cells' means on one scale.
class Response {
 public:
  Response(const std::vector<Samples>& cells, bool in_logs) {
    double inverse_counts = 0;
    for (const auto& samples : cells) {
      std::vector<double> values;
      for (const auto& sample : samples) values.push_back(in_logs ? std::log(sample.value) : sample.value);
      const auto count = static_cast<double>(values.size());
      means_.push_back(mean_of(values));
      within_.squares += std::pow(deviation_of(values), 2) * (count - 1);
      within_.degrees += count - 1;
      inverse_counts += 1 / count;
    }
    const auto count = static_cast<double>(cells.size());
    total_ = unexplained({}) + within_.mean() * (count - inverse_counts);
    within_.squares *= inverse_counts / count;
  }

  // The sum of squares that an effect for each level of each factor leaves, by backfitting.
  double unexplained(const std::vector<const Factor*>& factors) const {
    auto residuals = means_;
    const Factor all{std::vector<std::size_t>(means_.size()), 1};
    double squares = remove_effects(all, residuals);
    for (int pass = 0; pass < 200; ++pass) {
      const double before = squares;
      for (const auto* factor : factors) squares = remove_effects(*factor, residuals);
      if (before - squares <= 1e-6 * before) break;
    }
    return squares;
  }

  struct Effect {
    double share;
    std::optional<double> p;
  };

  // What a term explains beyond noise. Without repeated trials, `left` by the model stands for the noise.
  Effect effect(Variance term, Variance left) const {
    const auto noise = within_.degrees > 0 ? within_ : left;
    const double share = total_ > 0 ? std::clamp((term.squares - term.degrees * noise.mean()) / total_, 0.0, 1.0) : 0;
    if (noise.degrees < 1 || term.degrees < 1) return {share, std::nullopt};
    return {share, noise.squares > 0 ? variance_ratio_p(term.mean() / noise.mean(), term.degrees, noise.degrees)
                                     : (share > 0 ? 0 : 1)};
  }

 private:
  static double remove_effects(const Factor& factor, std::vector<double>& residuals) {
    std::vector<Variance> sums(factor.levels);
    for (std::size_t cell = 0; cell < residuals.size(); ++cell) {
      sums[factor.level_of_cell[cell]].squares += residuals[cell];
      ++sums[factor.level_of_cell[cell]].degrees;
    }
    double squares = 0;
    for (std::size_t cell = 0; cell < residuals.size(); ++cell)
      squares += std::pow(residuals[cell] -= sums[factor.level_of_cell[cell]].mean(), 2);
    return squares;
  }

  std::vector<double> means_;
  Variance within_;  // of a cell's mean
  double total_ = 0;
};

class Weighing {
 public:
  Weighing(const std::vector<const Cell*>& cells, const std::vector<Samples>& samples, bool is_sparse)
      : count_(cells.size()) {
    const auto is_positive = [](const Samples& each) { return std::ranges::min(each, {}, &Sample::value).value > 0; };
    if (std::ranges::all_of(samples, is_positive)) scales_.emplace_back(samples, true);
    scales_.emplace_back(samples, false);
    for (const auto& setting : cells.front()->settings) {
      auto factor =
          factor_of(count_, [&](std::size_t cell) { return value_named(cells[cell]->settings, setting.name); });
      if (is_sparse) factor = in_bands(std::move(factor), cells, setting.name);
      if (factor.levels > 1) axes_.push_back({setting.name, std::move(factor)});
    }
    left_degrees_ = static_cast<double>(count_) - 1;
    for (const auto& axis : axes_) {
      all_.push_back(&axis.value);
      left_degrees_ -= static_cast<double>(axis.value.levels) - 1;
    }
    for (const auto& scale : scales_) left_.push_back(scale.unexplained(all_));
  }

  std::vector<AxisShare> axes() const {
    std::vector<AxisShare> shares;
    for (const auto& [name, factor] : axes_) {
      auto others = all_;
      std::erase(others, &factor);
      const auto [share, p] =
          scales_[0].effect({scales_[0].unexplained(others) - left_[0], static_cast<double>(factor.levels) - 1},
                            {left_[0], left_degrees_});
      shares.push_back({name, share,
                        share >= thresholds::least_axis_share &&
                            p.value_or(0) <= thresholds::false_alarm_rate / static_cast<double>(axes_.size())});
    }
    // A search changes several axes at once. What they explain only jointly goes to each as its own part does.
    double own = 0;
    for (const auto& each : shares) own += each.share;
    const auto [joint, p] =
        scales_[0].effect({scales_[0].unexplained({}) - left_[0], static_cast<double>(count_) - 1 - left_degrees_},
                          {left_[0], left_degrees_});
    if (joint > own && std::ranges::any_of(shares, &AxisShare::matters)) {
      for (auto& each : shares) each.share *= joint / own;
    }
    std::ranges::stable_sort(shares, std::greater(), &AxisShare::share);
    return shares;
  }

  // Effects that add up interact in logarithms, and those that multiply interact without. Neither is news, so an
  // interaction must show on both scales.
  std::vector<Interaction> interactions(std::span<const AxisShare> chief) const {
    std::vector<Interaction> found;
    const auto pairs = static_cast<double>(chief.size() * (chief.size() - 1)) / 2;
    for (auto first = chief.begin(); first != chief.end(); ++first) {
      for (auto second = first + 1; second != chief.end(); ++second) {
        const auto& one = *find_named(axes_, first->name);
        const auto& other = *find_named(axes_, second->name);
        const auto pair = factor_of(
            count_, [&](std::size_t cell) { return std::pair(one.level_of_cell[cell], other.level_of_cell[cell]); });
        const auto share =
            share_of_pair(pair, static_cast<double>(pair.levels + 1) - static_cast<double>(one.levels + other.levels),
                          thresholds::false_alarm_rate / pairs);
        if (share) found.push_back({{first->name, second->name}, *share});
      }
    }
    std::ranges::stable_sort(found, std::greater(), &Interaction::share);
    return found;
  }

 private:
  std::optional<double> share_of_pair(const Factor& pair, double degrees, double alpha) const {
    auto factors = all_;
    factors.push_back(&pair);
    std::optional<double> first;
    for (std::size_t at = 0; at < scales_.size(); ++at) {
      const double left = scales_[at].unexplained(factors);
      const auto [share, p] = scales_[at].effect({left_[at] - left, degrees}, {left, left_degrees_ - degrees});
      if (share < thresholds::least_axis_share / 2 || p.value_or(1) > alpha) return std::nullopt;
      first = first.value_or(share);
    }
    return first;
  }

  std::size_t count_;
  std::vector<Response> scales_;
  NamedList<Factor> axes_;
  std::vector<const Factor*> all_;
  std::vector<double> left_;  // by all the axes, on each scale
  double left_degrees_ = 0;
};

}  // namespace

Importance weigh_axes(const Run& run, std::uint32_t objective) {
  std::vector<const Cell*> cells;
  std::vector<Samples> samples;
  for (const auto& cell : run.screened.empty() ? run.cells : run.screened) {
    if (auto own = metric_samples(cell, objective); !own.empty()) {
      cells.push_back(&cell.cell);
      samples.push_back(std::move(own));
    }
  }
  if (cells.size() < 2 || run.kind != RunKind::sweep || run.recipe.steering.bisect || run.recipe.steering.switches)
    return {};
  const Weighing weighing(cells, samples, !run.screened.empty());
  Importance found{weighing.axes()};
  if (found.axes.size() < 2) return found;
  found.interactions = weighing.interactions(first_of(found.axes, most_axes_paired));
  // Where cells are missing, as after failures, each axis is measured in another part of the grid.
  double sum = 0;
  for (const auto& axis : found.axes) sum += axis.share;
  for (const auto& pair : found.interactions) sum += pair.share;
  for (auto& axis : found.axes) axis.share /= std::max(sum, 1.0);
  for (auto& pair : found.interactions) pair.share /= std::max(sum, 1.0);
  return found;
}

}  // namespace aorta
