#include "core/judge/verdicts/shortfall.hpp"

#include <array>
#include <cmath>

#include "core/judge/statistics/estimates.hpp"
#include "core/judge/thresholds.hpp"
#include "support/averages.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr std::array signs_of_work{SignOfWork::printed_steps, SignOfWork::metrics, SignOfWork::kernels,
                                   SignOfWork::recorded_steps};

struct Work {
  double count = 0;
  double step_ms = 0;  // 0 if not known
  const StoredTrial* trial = nullptr;
};

// Nothing if this trial could not have shown it. Two runs may have been recorded in different ways, so only their
// printed steps count.
std::optional<Work> work_of(const Run& run, const StoredTrial& trial, SignOfWork sign) {
  if (!trial.is_sample() || trial.is_screening) return std::nullopt;
  if (sign == SignOfWork::printed_steps) {
    if (!trial.printed_steps || !trial.is_judged()) return std::nullopt;
    const auto mean = run.find_metric(step_time_metric);
    return Work{static_cast<double>(*trial.printed_steps), mean ? trial.metric(*mean).value_or(0) : 0};
  }
  if (run.kind != RunKind::sweep) return std::nullopt;
  if (sign == SignOfWork::metrics) {
    const auto is_declared = [&](const auto& figure) { return run.metrics[figure.first].role == MetricRole::printed; };
    const bool gave_one = !trial.not_finite.empty() || std::ranges::any_of(trial.metrics, is_declared);
    return trial.is_judged() ? std::optional(Work{gave_one ? 1.0 : 0.0}) : std::nullopt;
  }
  if (!trial.profiled || trial.lost_records || !trial.missing_ranks.empty() || run.is_filtered) return std::nullopt;
  if (sign == SignOfWork::kernels) return Work{trial.kernels.empty() ? 0.0 : 1.0};
  // A pattern of launches that repeats less often may just be another way to do the same work, unlike marked steps.
  const auto* steps = trial.timeline && trial.timeline->steps ? &*trial.timeline->steps : nullptr;
  if (steps == nullptr || steps->source != StepOrigin::markers) return std::nullopt;
  return Work{static_cast<double>(steps->count), steps->parts.total() / 1e6};
}

std::vector<Work> work_by_trial(const Run& run, const StoredCell& cell, SignOfWork sign) {
  std::vector<Work> all;
  for (const auto& trial : cell.trials) {
    if (const auto work = work_of(run, trial, sign)) all.push_back({work->count, work->step_ms, &trial});
  }
  return all;
}

// What three quarters of the trials reach.
Work usual_work(std::vector<Work> all) {
  if (all.empty()) return {};
  const auto quartile = all.begin() + std::ssize(all) / 4;
  std::ranges::nth_element(all, quartile, {}, &Work::count);
  return *quartile;
}

// A step may hold more items in one cell than in the other. A rate shows that, and so does a setting such as a batch
// size, if it is larger by as much as the steps are fewer.
bool has_as_many_items(const Run& run, const StoredCell& cell, const Work& work, const StoredCell& rival,
                       const Work& usual, double share) {
  for (const auto& [metric, rate] : work.trial->metrics) {
    const auto& info = run.metrics[metric];
    const double theirs = usual.count * usual.step_ms * usual.trial->metric(metric).value_or(0);
    if (info.role == MetricRole::printed && info.better == Direction::higher && theirs > 0 &&
        work.count * work.step_ms * rate >= share * theirs)
      return true;
  }
  return std::ranges::any_of(cell.cell.settings, [&](const Named<std::string>& setting) {
    const double own = parse_number(setting.value).value_or(0) * work.count;
    const double theirs = parse_number(value_named(rival.cell.settings, setting.name)).value_or(0) * usual.count;
    return theirs > 0 && own >= thresholds::least_work_for_totals * theirs &&
           thresholds::least_work_for_totals * own <= theirs;
  });
}

bool has_plainly_longer_steps(const Work& work, const Work& usual) {
  return work.count >= thresholds::least_steps_to_size && usual.step_ms > 0 &&
         work.step_ms / usual.step_ms >= std::min(thresholds::plainly_longer_step, std::sqrt(usual.count / work.count));
}

bool shrinks_with_the_work(const MetricInfo& metric) {
  static const Regex of_one_item(
      "(?i)(?:^|[_.])(?:p\\d+|per|mean|avg|median|latency|ttft|tpot|itl|loss|err(?:or)?)(?:[_.]|$)");
  return metric.better != Direction::higher && metric.role != MetricRole::step_time &&
         metric.name != step_gpu_time_metric && !of_one_item.found_in(metric.name);
}

}  // namespace

std::optional<Shortfall> find_shortfall(const Run& run, const StoredCell& cell, const StoredCell& rival,
                                        std::uint32_t metric, Strictness strictness) {
  if (&cell == &rival) return std::nullopt;
  // A command that says when it has done its work is taken at its word, since a better solver needs fewer steps. The
  // line may only be a banner, though, and nothing is solved in one step.
  const bool says_when_done = strictness == Strictness::flattering &&
                              std::ranges::any_of(run.recipe.detectors.patterns, &CustomPattern::required_for_pass);
  const bool is_strict = strictness == Strictness::any || shrinks_with_the_work(run.metrics[metric]);
  const double share = is_strict ? thresholds::least_work_for_totals : thresholds::least_work_for_rates;
  for (const auto sign : signs_of_work) {
    const auto theirs = work_by_trial(run, rival, sign);
    const auto usual = usual_work(theirs);
    if (usual.count == 0) continue;
    const auto falls_short = [&](const Work& work) {
      return work.count < share * usual.count && !(says_when_done && work.count > 1) &&
             !has_plainly_longer_steps(work, usual) && !has_as_many_items(run, cell, work, rival, usual, share);
    };
    const auto own = work_by_trial(run, cell, sign);
    std::vector<double> counts;
    for (const auto& work : own) {
      if (falls_short(work)) counts.push_back(work.count);
    }
    const Incidence short_here{counts.size(), own.size()};
    const Incidence short_there{static_cast<std::size_t>(std::ranges::count_if(theirs, falls_short)), theirs.size()};
    const bool is_sure = surely_exceeds(short_here, short_there);
    // Trimming takes a few odd trials away. Where the rival's work varies too, only a sure difference counts.
    const bool is_beyond_trimming = short_there.events == 0 && counts.size() > trim_count(own.size());
    if (is_sure || is_beyond_trimming)
      return Shortfall{sign, rival.cell.name, short_here, median_of(counts), usual.count, is_sure};
  }
  return std::nullopt;
}

std::size_t cell_with_usual_work(const Run& run) {
  std::vector<std::pair<std::array<double, signs_of_work.size()>, std::size_t>> ranked(run.cells.size());
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    ranked[cell].second = cell;
    std::ranges::transform(signs_of_work, ranked[cell].first.begin(), [&](SignOfWork sign) {
      return usual_work(work_by_trial(run, run.cells[cell], sign)).count;
    });
  }
  if (ranked.empty()) return 0;
  const auto of_baseline = ranked[run.baseline].first;
  std::erase_if(ranked, [](const auto& each) { return std::ranges::max(each.first) == 0; });
  std::ranges::sort(ranked);
  return !ranked.empty() && ranked[ranked.size() / 2].first > of_baseline ? ranked[ranked.size() / 2].second
                                                                          : run.baseline;
}

}  // namespace aorta
