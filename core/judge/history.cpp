#include "core/judge/history.hpp"

#include <cmath>
#include <map>

#include "core/judge/causes.hpp"
#include "core/judge/judge.hpp"
#include "core/judge/levels.hpp"
#include "core/judge/statistics.hpp"
#include "core/judge/two_runs.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"

namespace aorta {
namespace {

constexpr std::size_t kernels_followed = 5;

// The runs of one hardware that have a figure. Noise in times is proportional, so logs are taken where there are any.
class Nights {
 public:
  Nights(const Trend& trend, const std::vector<PastRun>& runs, const std::string& hardware) {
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
  return before != 0 ? std::optional(after / before) : std::nullopt;
}

class Historian {
 public:
  Historian(const std::vector<PastRun>& runs, const MetricInfo& objective, double threshold)
      : runs_(runs), objective_(objective), threshold_(threshold) {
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
        follow({cell, kernel, true, "ms"}, nights, 4 * cells * kernels_followed);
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
    for (const auto& kernel : newest != nights.rend() ? first_of((*newest)->chief_kernels, kernels_followed)
                                                      : std::span<const Named<double>>())
      names.push_back(kernel.name);
    return names;
  }

  MetricInfo metric_of(const Trend& trend) const {
    return trend.is_kernel ? MetricInfo{short_kernel_name(trend.name, 60), "ms", Direction::lower} : objective_;
  }
  bool matters(double before, double after) const { return std::abs(after - before) > threshold_ * std::abs(before); }
  static Verdict verdict_on(const MetricInfo& metric, double before, double after) {
    return (after > before) == (metric.better == Direction::higher) ? Verdict::better : Verdict::worse;
  }
  static std::string move_text(const MetricInfo& metric, double before, double after) {
    return text_of("{} {} from {} to {}{} ({})", noun_of(metric), after > before ? "rose" : "fell", significant(before),
                   significant(after), metric.unit.empty() ? "" : " " + metric.unit,
                   change_text(ratio_of(before, after), {}, {}));
  }

  void add_change(const Trend& trend, std::size_t before, std::size_t at, ChangeOrigin kind) {
    const auto metric = metric_of(trend);
    const double old = trend.levels[before].value_or(0);
    const double now = trend.levels[at].value_or(0);
    const auto& run = runs_[at];
    auto text = text_of("{} ({:.10}): in {}, {}.", run.name, run.digest.time, trend.cell, move_text(metric, old, now));
    if (kind == ChangeOrigin::hardware)
      text += text_of(" The hardware changed there, from {} to {}, so this says nothing of the code.",
                      runs_[before].digest.hardware, run.digest.hardware);
    history_.changes.push_back({at, before, run.name, trend.cell, trend.name, kind, ratio_of(old, now),
                                kind == ChangeOrigin::hardware ? Verdict::inconclusive : verdict_on(metric, old, now),
                                text});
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
      for (const auto& [from, count, value] : found.levels) {
        for (const auto place : std::span(nights.places).subspan(from, count))
          trend.levels[place] = nights.figure(value);
        if (from > 0 && matters(trend.levels[nights.places[from - 1]].value_or(0), nights.figure(value)))
          add_change(trend, nights.places[from - 1], nights.places[from],
                     trend.is_kernel ? ChangeOrigin::kernel : ChangeOrigin::objective);
      }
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
    constexpr std::size_t nights_counted = 30;
    std::size_t trials = 0;
    std::size_t failed = 0;
    for (const auto* cell : std::span(cells).first(cells.size() - 1).last(std::min(cells.size() - 1, nights_counted))) {
      trials += cell != nullptr ? cell->trials : 0;
      failed += cell != nullptr ? cell->trials - cell->passed : 0;
    }
    const auto& own = *cells.back();
    const auto own_failed = own.trials - own.passed;
    const bool fails_more = own.passed == 0 ? failed < trials
                                            : own_failed * trials > failed * own.trials &&
                                                  rates_differ_p(failed, trials, own_failed, own.trials) <= alpha();
    if (!fails_more) return std::nullopt;
    return Standing{own.name, Verdict::worse, std::nullopt,
                    text_of("{} passed {} of {}, against {} of {} before.", own.name, own.passed,
                            count_of(own.trials, "trial"), trials - failed, trials)};
  }

  double alpha() const { return 0.01 / static_cast<double>(runs_.back().digest.cells.size()); }

  Standing judge_newest(const Trend& trend, const CellNights& cells) const {
    if (auto failing = judge_failures(cells)) return *failing;
    Standing standing{.cell = trend.cell};
    Nights nights(trend, runs_, runs_.back().digest.hardware);
    if (!trend.values.back()) {
      standing.text = text_of("{} is not judged: it gave no {}.", trend.cell, objective_.name);
      return standing;
    }
    const double night = nights.values.back();
    nights.values.pop_back();
    const auto earlier = find_levels(nights.values);
    const auto chance = chance_of_night(earlier, night);
    if (!chance) {
      standing.text = text_of("{} is not judged: that takes 5 earlier runs on the same hardware, and it has {}.",
                              trend.cell, nights.values.size());
      return standing;
    }
    const double usual = nights.figure(earlier.levels.back().value);
    const double now = nights.figure(night);
    standing.ratio = ratio_of(usual, now);
    standing.verdict = *chance <= alpha() && matters(usual, now) ? verdict_on(objective_, usual, now) : Verdict::same;
    standing.text = text_of(
        "{} is {} the usual level of the {} before it: {}.", trend.cell,
        is_decided(standing.verdict) ? text_of("{} than", verdict_words(standing.verdict, objective_)) : "in line with",
        count_of(earlier.levels.back().nights, "run"),
        text_of("{} {}{}", noun_of(objective_), change_text(standing.ratio, {}, {}),
                nights.is_in_logs() ? text_of(", where runs vary by {:.1f}%", 100 * earlier.deviation) : ""));
    return standing;
  }

  const std::vector<PastRun>& runs_;
  const MetricInfo& objective_;
  double threshold_;
  Strings hardware_;  // in order of appearance
  NamedList<CellNights> cells_;
  History history_;
};

void add_causes(const Run& pair, LastingChange& change) {
  const auto judgement = judge_run(pair);
  const auto& before = judgement.cells.front();
  const auto& after = judgement.cells.back();
  if (before.kernels.empty() || after.kernels.empty() || change.kind != ChangeOrigin::objective) return;
  const auto kernels = attribute_change(before.kernels, after.kernels, pair.kernels);
  const auto goes_along = [&](double change_ns) { return (change_ns > 0) == (change.verdict == Verdict::worse); };
  if (before.time && after.time) {
    const auto found = explain_change(pair, *before.time, *after.time, kernels);
    if (!found.text.empty() && goes_along(found.time.candidate_ns - found.time.baseline_ns)) {
      change.causes = found.causes;
      change.text += " " + found.text;
      return;
    }
  }
  double total = 0;
  double moved = 0;
  for (const auto& kernel : kernels)
    std::tie(total, moved) = std::tuple(total + kernel.before.total_ns, moved + kernel.delta_ns());
  if (kernels.empty() || !goes_along(moved) || std::abs(moved) <= pair.recipe.judging.threshold * total ||
      !goes_along(kernels.front().delta_ns()))
    return;
  const auto& chief = kernels.front();
  change.causes.push_back({Cause::kernel, pair.kernels[chief.kernel], chief.delta_ns(), chief.delta_ns() / moved});
  change.text += text_of(" GPU time is {}, chiefly from {}.", change_text(1 + moved / total, {}, {}),
                         describe_kernel_change(pair, chief));
}

void add_bisect_command(const PastRun& before, const PastRun& after, bool has_other_cells, LastingChange& change) {
  const auto& good = before.digest.commit;
  const auto& bad = after.digest.commit;
  if (change.verdict != Verdict::worse) return;
  if (good == bad || !good || !bad) {
    change.text += good && bad ? " The commit is the same on both sides." : " The runs record no commit to bisect.";
    return;
  }
  if (before.digest.has_uncommitted_changes || after.digest.has_uncommitted_changes)
    change.text += " The checkout had uncommitted changes.";
  Strings words{"aorta",
                "bisect",
                good->substr(0, 12),
                bad->substr(0, 12),
                "--recipe",
                absolute_path(is_folder(after.path) ? path_join(after.path, resolved_recipe_name) : after.path)};
  if (has_other_cells) words.insert(words.end(), {"--cell", change.cell});
  if (change.kind == ChangeOrigin::kernel) words.insert(words.end(), {"--kernel", "\\Q" + change.name});
  if (change.kind != ChangeOrigin::kernel) words.insert(words.end(), {"--objective", change.name});
  change.bisect = shell_words(words);
}

}  // namespace

History judge_history(const std::vector<PastRun>& runs, const MetricInfo& objective, double threshold) {
  return Historian(runs, objective, threshold).history();
}

void explain_lasting_change(const std::vector<PastRun>& runs, Run before, Run after, LastingChange& change) {
  const bool has_other_cells = after.cells.size() > 1 || after.recipe.steering.search;
  for (auto* run : {&before, &after}) {
    std::erase_if(run->cells, [&](const StoredCell& cell) { return cell.cell.name != change.cell; });
    run->recordings.clear();
    if (run->cells.empty())
      fail("{} has no cell {}", runs[run == &before ? change.before : change.at].path, change.cell);
  }
  const auto pair = join_runs(before, "before", after, "after");
  add_causes(pair, change);
  std::ranges::copy_if(pair.environment_differences, std::back_inserter(change.differences),
                       [](const EnvironmentDifference& each) {
                         return !each.name.starts_with("git.") && each.name != "host.name" &&
                                each.name != "host.memory_gib" && !each.name.ends_with("_VISIBLE_DEVICES");
                       });
  Strings others;
  for (const auto& [name, old, now] : change.differences)
    others.push_back(text_of("{} ({} to {})", name.starts_with("stack.") ? name.substr(6) : name, abbreviate(old, 50),
                             abbreviate(now, 50)));
  if (!others.empty()) change.text += text_of(" What changed with it: {}.", list_words(others, 4));
  add_bisect_command(runs[change.before], runs[change.at], has_other_cells, change);
}

}  // namespace aorta
