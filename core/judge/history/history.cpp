#include "core/judge/history/history.hpp"

#include <cmath>
#include <map>

#include "core/judge/history/levels.hpp"
#include "core/judge/statistics/estimates.hpp"
#include "core/judge/thresholds.hpp"

namespace aorta {
namespace {

// The runs of one hardware that have a figure. Noise in times is proportional, so logs are taken where there are any.
class Nights {
 public:
  Nights(const Trend& trend, std::span<const PastRun> runs, const std::string& hardware) {
    for (std::size_t at = 0; at < runs.size(); ++at) {
      if (const auto value = trend.values[at]; value && runs[at].digest.hardware == hardware) {
        places.push_back(at);
        values.push_back(*value);
      }
    }
    in_logs_ = std::ranges::all_of(values, [](double value) { return value > 0; });
    for (double& value : values) {
      if (!in_logs_) scale_ = std::max(scale_, std::abs(value));
    }
    for (double& value : values) value = in_logs_ ? std::log(value) : value / scale_;
  }

  double figure(double value) const { return in_logs_ ? std::exp(value) : value * scale_; }
  bool is_in_logs() const { return in_logs_; }

  std::vector<std::size_t> places;
  std::vector<double> values;

 private:
  bool in_logs_ = true;
  double scale_ = 1e-300;
};

std::optional<double> ratio_of(double before, double after) {
  return before != 0 ? std::optional(1 + (after - before) / std::abs(before)) : std::nullopt;
}

// Follows each cell's objective and longest kernels through the runs, dates the changes that last, and judges the
// newest run against those before it.
class Historian {
 public:
  Historian(std::span<const PastRun> runs, const MetricInfo& objective, double threshold)
      : runs_(runs), objective_(objective), threshold_(threshold) {
    history_.objective = objective;
    for (std::size_t at = 0; at < runs.size(); ++at) {
      const auto& [name, path, digest] = runs[at];
      history_.runs.push_back({name, path, digest.id, digest.time, digest.commit, digest.labels, digest.hardware});
      append_unique(hardware_, digest.hardware);
      for (const auto& cell : digest.cells) {
        auto& nights = entry_named(cells_, cell.name);
        nights.resize(runs.size());
        nights[at] = &cell;
      }
    }
  }

  History history() {
    const auto cells = static_cast<double>(cells_.size());
    for (const auto& [cell, nights] : cells_) {
      const auto first = history_.changes.size();
      follow({cell, objective_.name, false, objective_.unit}, nights, cells);
      if (nights.back() != nullptr) history_.newest.push_back(judge_newest(history_.trends.back(), nights));
      const auto of_objective = history_.changes.size();
      // Kernels get a quarter of the objectives' budget.
      for (const auto& kernel : chief_kernels_of(nights))
        follow({cell, kernel, true, "ms"}, nights,
               thresholds::kernels_budget_divisor * cells * thresholds::kernels_followed);
      drop_explained(first, of_objective);
    }
    std::ranges::stable_sort(history_.changes, {}, &LastingChange::at);
    return std::move(history_);
  }

 private:
  using CellNights = std::vector<const CellDigest*>;

  static Strings chief_kernels_of(const CellNights& nights) {
    const auto newest = std::find_if(nights.rbegin(), nights.rend(), [](const CellDigest* cell) {
      return cell != nullptr && !cell->chief_kernels.empty();
    });
    Strings names;
    for (const auto& kernel : newest != nights.rend() ? first_of((*newest)->chief_kernels, thresholds::kernels_followed)
                                                      : std::span<const Named<double>>())
      names.push_back(kernel.name);
    return names;
  }

  MetricInfo metric_of(const Trend& trend) const {
    return trend.is_kernel ? MetricInfo{trend.name, "ms", Direction::lower} : objective_;
  }
  bool matters(double before, double after) const { return std::abs(after - before) > threshold_ * std::abs(before); }
  static Verdict verdict_on(const MetricInfo& metric, double before, double after) {
    return (after > before) == (metric.better == Direction::higher) ? Verdict::better : Verdict::worse;
  }
  void add_change(const Trend& trend, std::size_t before, std::size_t at, ChangeOrigin kind, bool is_drift = false) {
    const auto metric = metric_of(trend);
    const double old = trend.levels[before].value_or(0);
    const double now = trend.levels[at].value_or(0);
    const auto verdict = kind == ChangeOrigin::hardware ? Verdict::inconclusive : verdict_on(metric, old, now);
    history_.changes.push_back({at, before, trend.cell, metric, kind, old, now, ratio_of(old, now), verdict, is_drift});
  }

  // Small moves add up, so each is held against the last level that was reported, and not only against the one before.
  void add_changes(const Trend& trend, const std::vector<std::size_t>& places, const std::vector<Level>& levels) {
    const auto kind = trend.is_kernel ? ChangeOrigin::kernel : ChangeOrigin::objective;
    const auto value = [&](std::size_t night) { return trend.levels[places[night]].value_or(0); };
    std::size_t anchor = 0;
    std::optional<std::size_t> drift_from;  // if the last change was a drift
    const auto drift_to = [&](std::size_t night) {
      const bool goes_on = drift_from && (value(night) > value(anchor)) == (value(anchor) > value(*drift_from));
      if (!matters(value(anchor), value(night))) return;
      if (goes_on && history_.changes.back().at == places[anchor])
        history_.changes.pop_back();
      else
        drift_from = anchor;
      add_change(trend, places[drift_from.value_or(anchor)], places[night], kind, true);
      anchor = night;
    };
    for (const auto& level : levels) {
      if (level.from > 0 && matters(value(level.from - 1), value(level.from))) {
        add_change(trend, places[level.from - 1], places[level.from], kind);
        anchor = level.from;
        drift_from.reset();
      }
      const auto last = level.from + level.nights - 1;
      drift_to(level.slope != 0 ? last : level.from);
      if (level.slope == 0 && anchor == level.from) anchor = last;
    }
  }

  // Each hardware has levels of its own, so a pool of two kinds of runner shows no change between them but the first.
  void follow(Trend trend, const CellNights& cells, double one_of) {
    trend.levels.resize(cells.size());
    for (const auto* cell : cells) {
      const auto* value =
          cell != nullptr ? find_named(trend.is_kernel ? cell->chief_kernels : cell->typical, trend.name) : nullptr;
      trend.values.push_back(value != nullptr && std::isfinite(*value) ? std::optional(*value) : std::nullopt);
    }
    for (const auto& hardware : hardware_) {
      const Nights nights(trend, runs_, hardware);
      const auto found = find_levels(nights.values, one_of * static_cast<double>(hardware_.size()));
      if (nights.values.size() > 2 && nights.is_in_logs()) trend.noise = found.deviation;
      for (const auto& level : found.levels) {
        for (std::size_t night = 0; night < level.nights; ++night)
          trend.levels[nights.places[level.from + night]] = nights.figure(level.value_after(night));
      }
      add_changes(trend, nights.places, found.levels);
      auto before = nights.places.empty() || trend.is_kernel ? 0 : nights.places.front();
      while (before > 0 && !trend.levels[before - 1]) --before;
      if (before > 0) add_change(trend, before - 1, nights.places.front(), ChangeOrigin::hardware);
    }
    history_.trends.push_back(std::move(trend));
  }

  // A kernel that changes together with its cell's objective is among the causes of that.
  void drop_explained(std::size_t first, std::size_t of_kernels) {
    auto& changes = history_.changes;
    const auto kernels = changes.begin() + static_cast<std::ptrdiff_t>(of_kernels);
    changes.erase(std::remove_if(kernels, changes.end(),
                                 [&](const LastingChange& own) {
                                   return std::any_of(changes.begin() + static_cast<std::ptrdiff_t>(first), kernels,
                                                      [&](const LastingChange& other) {
                                                        return own.at <= other.at + 1 && other.at <= own.at + 1;
                                                      });
                                 }),
                  changes.end());
  }

  std::optional<Standing> judge_failures(const CellNights& cells) const {
    const auto earlier = std::span(cells).first(cells.size() - 1);
    Incidence passed_before;
    for (const auto* cell : earlier.last(std::min(earlier.size(), thresholds::runs_counted_for_failures))) {
      passed_before.trials += cell != nullptr ? cell->trials : 0;
      passed_before.events += cell != nullptr ? cell->passed : 0;
    }
    const auto& own = *cells.back();
    const Incidence passed{own.passed, own.trials};
    const bool fails_more =
        own.passed == 0 ? passed_before.events > 0 : is_significantly_higher(passed_before, passed, alpha());
    if (!fails_more) return std::nullopt;
    return Standing{own.name, standings::FailsMore{passed, passed_before}, Verdict::worse};
  }

  double alpha() const { return thresholds::nightly_alpha / static_cast<double>(runs_.back().digest.cells.size()); }

  Standing judge_newest(const Trend& trend, const CellNights& cells) const {
    if (auto failing = judge_failures(cells)) return *failing;
    Nights nights(trend, runs_, runs_.back().digest.hardware);
    if (!trend.values.back()) {
      // As with a gate, a figure that has gone missing must not pass.
      const bool used_to = !nights.values.empty() && cells.back()->passed > 0;
      return {trend.cell, standings::NoFigure{used_to}, used_to ? Verdict::worse : Verdict::inconclusive};
    }
    const double night = nights.values.back();
    nights.values.pop_back();
    const auto earlier = find_levels(nights.values);
    const auto chance = chance_of_night(earlier, night);
    if (!chance) return {trend.cell, standings::TooFewRuns{nights.values.size(), thresholds::least_earlier_runs}};
    const double usual = nights.figure(earlier.levels.back().last_value());
    const double now = nights.figure(night);
    const auto verdict = *chance <= alpha() && matters(usual, now) ? verdict_on(objective_, usual, now) : Verdict::same;
    // Only against the run before, so that a job that was shortened on purpose fails once.
    const auto steps = cells.back()->steps.value_or(HUGE_VAL);
    const auto steps_before = cells[nights.places[nights.values.size() - 1]]->steps.value_or(0);
    if (verdict == Verdict::better && steps < thresholds::least_work_for_rates * steps_before)
      return {trend.cell, standings::LessWork{steps, steps_before}, Verdict::worse, ratio_of(usual, now)};
    const auto noise = nights.is_in_logs() ? std::optional(earlier.deviation) : std::nullopt;
    return {trend.cell, standings::AgainstUsualLevel{earlier.levels.back().nights, noise}, verdict,
            ratio_of(usual, now)};
  }

  std::span<const PastRun> runs_;
  const MetricInfo& objective_;
  double threshold_;
  Strings hardware_;  // in order of appearance
  NamedList<CellNights> cells_;
  History history_;
};

// Whether the regression was not known, or not known to be so large, before the newest run.
bool is_news(const LastingChange& change, const History& before, std::size_t newest, double threshold) {
  // The date of a change can move a little as nights are added.
  constexpr std::size_t same_date = 2;
  constexpr double recent_nights = 5;
  const auto known = std::ranges::find_if(before.changes, [&](const LastingChange& each) {
    return std::tie(each.cell, each.metric.name, each.verdict) ==
               std::tie(change.cell, change.metric.name, change.verdict) &&
           each.before <= change.at + same_date && change.before <= each.at + same_date;
  });
  if (known == before.changes.end()) return true;
  if (!change.is_drift || change.at != newest) return false;
  // A fast drift is news each night. A slow one is whenever it has grown by the threshold again.
  const auto thresholds_in = [&](const LastingChange& each) {
    return std::abs(each.ratio.value_or(1) - 1) / threshold;
  };
  return thresholds_in(change) * recent_nights > static_cast<double>(change.at - change.before) ||
         std::floor(thresholds_in(change)) > std::floor(thresholds_in(*known));
}

// A regression can be plain from several nights together though no single one stood out. So that each fails the gate
// at least once, it counts against the newest run on the night that it first shows.
void blame_newest_for_news(History& history, const History& before, double threshold) {
  for (const auto& change : history.changes) {
    if (change.verdict != Verdict::worse || !is_news(change, before, history.runs.size() - 1, threshold)) continue;
    auto standing = std::ranges::find(history.newest, change.cell, &Standing::cell);
    if (standing == history.newest.end() || standing->verdict == Verdict::worse) continue;
    const auto place = static_cast<std::size_t>(&change - history.changes.data());
    *standing = {change.cell, standings::LastingRegression{place}, Verdict::worse, change.ratio};
  }
}

}  // namespace

History judge_history(const std::vector<PastRun>& runs, const MetricInfo& objective, double threshold) {
  auto history = Historian(runs, objective, threshold).history();
  if (std::ranges::count(history.changes, Verdict::worse, &LastingChange::verdict) > 0) {
    const auto before = Historian(std::span(runs).first(runs.size() - 1), objective, threshold).history();
    blame_newest_for_news(history, before, threshold);
  }
  return history;
}

}  // namespace aorta
