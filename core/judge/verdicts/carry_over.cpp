#include "core/judge/verdicts/carry_over.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/judge/statistics/distributions.hpp"
#include "core/judge/thresholds.hpp"

namespace aorta {
namespace {

struct Succession {
  const StoredTrial* trial;
  std::size_t cell;
  std::size_t cell_before;
  std::size_t group = 0;  // the trials of its cell, for as long as the same cells were running
};

// The trials that ran straight after another on the same hardware. Where trials shared it, none did.
std::vector<Succession> successions_of(const Run& run) {
  std::vector<Succession> in_order;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const auto& places = run.cells[cell].places;
    for (const auto& trial : run.cells[cell].trials) {
      const bool ran_alone = trial.lanes == 1 || (trial.place && places[*trial.place].device);
      if (trial.pairing != 0 && trial.started_at_us != 0 && !trial.is_screening && ran_alone)
        in_order.push_back({&trial, cell, cell});
    }
  }
  std::ranges::sort(in_order, {},
                    [](const Succession& each) { return std::pair(each.trial->pairing, each.trial->started_at_us); });
  // As cells drop out of a race, the others follow each other more often. Drift must not pass for an effect of that.
  std::map<std::int64_t, std::size_t> round_sizes;
  for (const auto& each : in_order) ++round_sizes[each.trial->index];
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> groups;
  std::vector<Succession> found;
  for (std::size_t at = 1; at < in_order.size(); ++at) {
    const auto& own = in_order[at];
    if (own.trial->pairing != in_order[at - 1].trial->pairing) continue;
    const auto group = groups.try_emplace({own.cell, round_sizes[own.trial->index]}, groups.size()).first->second;
    found.push_back({own.trial, own.cell, in_order[at - 1].cell, group});
  }
  return found;
}

// A least-squares fit of a metric's logs, with a mean for each group and one step for having followed the suspect.
class FollowerFit {
 public:
  FollowerFit(const Run& run, const std::vector<Succession>& successions, std::uint32_t metric)
      : counts_(std::ranges::max(successions, {}, &Succession::group).group + 1), suspects_(run.cells.size()) {
    std::vector<double> sums(counts_.size());
    for (const auto& [trial, cell, before, group] : successions) {
      const auto value = trial->metric(metric);
      if (!trial->is_sample() || !value || *value <= 0) continue;
      sums[group] += points_.emplace_back(Point{cell, group, before, std::log(*value)}).residual;
      ++counts_[group];
      ++suspects_[before].followers[group];
    }
    for (auto& point : points_) {
      point.residual -= sums[point.group] / counts_[point.group];
      squares_ += point.residual * point.residual;
      suspects_[point.before].products += point.residual;
    }
    for (auto& suspect : suspects_) {
      for (const auto& [group, count] : suspect.followers) suspect.contrast += count * (1 - count / counts_[group]);
    }
    degrees_ = static_cast<double>(std::ssize(points_) - std::ssize(counts_) + std::ranges::count(counts_, 0.0) - 1);
  }

  // The log of the factor. It must be significant with any one trial left out, so that a spike cannot pass for it.
  std::optional<double> effect_of(std::size_t cell, double alpha) const {
    const auto& suspect = suspects_[cell];
    if (degrees_ < 3 || suspect.contrast < 1) return std::nullopt;
    const double effect = suspect.products / suspect.contrast;
    const double unexplained = squares_ - effect * suspect.products;
    const double needed = std::pow(critical_t(alpha, degrees_ - 1), 2) / (degrees_ - 1);
    if (!(effect * effect * suspect.contrast > needed * unexplained)) return std::nullopt;
    for (const auto& point : points_) {
      const double count = counts_[point.group];
      if (count < 2) continue;
      const auto followers = suspect.followers.find(point.group);
      const double followed =
          (point.before == cell ? 1 : 0) - (followers != suspect.followers.end() ? followers->second / count : 0);
      const double contrast = suspect.contrast - followed * followed * count / (count - 1);
      const double products = suspect.products - followed * point.residual * count / (count - 1);
      const double squares = squares_ - point.residual * point.residual * count / (count - 1);
      const double explained = products * products / contrast;
      if (contrast < 0.1 || !(explained > needed * (squares - explained))) return std::nullopt;
    }
    return effect;
  }

  std::vector<double> exposure_to(std::size_t suspect) const {
    std::vector<double> shares(suspects_.size());
    std::vector<double> trials(suspects_.size());
    for (const auto& point : points_)
      shares[point.cell] += ((point.before == suspect ? 1 : 0) - shares[point.cell]) / ++trials[point.cell];
    return shares;
  }

 private:
  struct Point {
    std::size_t cell;
    std::size_t group;
    std::size_t before;
    double residual;  // from its group's mean
  };
  struct Suspect {
    std::map<std::size_t, double> followers;  // how many trials of each group
    double products = 0;                      // the sum of their residuals
    double contrast = 0;                      // how much there is to compare: the regressor's sum of squares
  };

  std::vector<Point> points_;
  std::vector<double> counts_;
  std::vector<Suspect> suspects_;
  double squares_ = 0;
  double degrees_ = 0;
};

}  // namespace

std::vector<CarryOver> find_carry_overs(const Run& run) {
  std::vector<CarryOver> found;
  // Cells that were taken out of their runs do not show what ran between them.
  if (run.kind != RunKind::sweep || run.cells.size() < 2) return found;
  const auto successions = successions_of(run);
  // With two cells, following the one is the same test as not following the other.
  const double alpha = thresholds::carry_over_alpha / static_cast<double>(run.cells.size() - 1);
  for (std::uint32_t metric = 0; metric < run.metrics.size() && !successions.empty(); ++metric) {
    const auto& info = run.metrics[metric];
    if (!info.is_chief() || info.better == Direction::neither) continue;
    const FollowerFit fit(run, successions, metric);
    const auto first = std::ssize(found);
    for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
      if (const auto effect = fit.effect_of(cell, alpha); std::abs(effect.value_or(0)) > run.recipe.judging.threshold)
        found.push_back({cell, metric, std::exp(effect.value_or(0)), fit.exposure_to(cell)});
    }
    std::ranges::stable_sort(found.begin() + first, found.end(), std::greater(),
                             [&](const CarryOver& each) { return as_cost(each.factor, info.better); });
    if (run.cells.size() == 2 && std::ssize(found) > first + 1) found.pop_back();
  }
  return found;
}

}  // namespace aorta
