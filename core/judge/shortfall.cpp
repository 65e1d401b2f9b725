#include "core/judge/shortfall.hpp"

#include <array>
#include <cmath>

#include "core/judge/statistics.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

using Lacking = Shortfall::Lacking;
constexpr std::array signs_of_work{Lacking::printed_steps, Lacking::metrics, Lacking::kernels, Lacking::recorded_steps};

// A total shrinks with the work, so a tenth less matters. A step time or a rate is only in doubt with under half.
constexpr double share_for_totals = 0.9;
constexpr double share_for_rates = 0.5;

struct Work {
  double count = 0;
  double step_ms = 0;  // 0 if not known
  double items = 0;    // the steps' time, times a rate; 0 if the metric is none
};

// Nothing if this trial could not have shown it. Two runs may have been recorded in different ways, so only their
// printed steps count.
std::optional<Work> work_of(const Run& run, const StoredTrial& trial, Lacking sign) {
  if (!trial.is_sample() || trial.is_screening) return std::nullopt;
  if (sign == Lacking::printed_steps) {
    if (!trial.printed_steps || !trial.is_judged()) return std::nullopt;
    const auto mean = run.find_metric(step_time_metric);
    return Work{static_cast<double>(*trial.printed_steps), mean ? trial.metric(*mean).value_or(0) : 0};
  }
  if (run.kind != RunKind::sweep) return std::nullopt;
  if (sign == Lacking::metrics) {
    const auto is_declared = [&](const auto& figure) { return run.metrics[figure.first].role == MetricRole::printed; };
    const bool gave_one = !trial.not_finite.empty() || std::ranges::any_of(trial.metrics, is_declared);
    return trial.is_judged() ? std::optional(Work{gave_one ? 1.0 : 0.0}) : std::nullopt;
  }
  if (!trial.profiled || trial.lost_records || !trial.missing_ranks.empty() || run.is_filtered) return std::nullopt;
  if (sign == Lacking::kernels) return Work{trial.kernels.empty() ? 0.0 : 1.0};
  // A pattern of launches that repeats less often may just be another way to do the same work, unlike marked steps.
  const auto* steps = trial.timeline && trial.timeline->steps ? &*trial.timeline->steps : nullptr;
  if (steps == nullptr || steps->source != StepOrigin::markers) return std::nullopt;
  return Work{static_cast<double>(steps->count), steps->parts.total() / 1e6};
}

std::vector<Work> work_by_trial(const Run& run, const StoredCell& cell, Lacking sign,
                                std::optional<std::uint32_t> rate = {}) {
  std::vector<Work> all;
  for (const auto& trial : cell.trials) {
    auto work = work_of(run, trial, sign);
    if (work && rate) work->items = work->count * work->step_ms * trial.metric(*rate).value_or(0);
    if (work) all.push_back(*work);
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

bool is_short(const Work& work, const Work& usual, double share) {
  // The first steps are often a slow warm-up, and say nothing of a step's size.
  constexpr double least_steps_to_size = 5;
  constexpr double plainly_longer = 1.25;
  if (work.count >= share * usual.count) return false;
  if (work.items > 0 && usual.items > 0) return work.items < share * usual.items;
  if (work.count < least_steps_to_size || usual.step_ms <= 0) return true;
  return work.step_ms / usual.step_ms < std::min(plainly_longer, std::sqrt(usual.count / work.count));
}

}  // namespace

std::optional<Shortfall> find_shortfall(const Run& run, std::size_t cell, std::size_t rival, std::uint32_t metric,
                                        Strictness strictness) {
  // A command that says when it has done its work is taken at its word: a better solver needs fewer steps.
  const bool says_when_done = std::ranges::any_of(run.recipe.detectors.patterns, &CustomPattern::required_for_pass);
  if (cell == rival || (says_when_done && strictness == Strictness::flattering)) return std::nullopt;
  const auto& info = run.metrics[metric];
  const bool is_rate = info.better == Direction::higher;
  const bool is_total = !is_rate && info.role != MetricRole::step_time && info.name != step_gpu_time_metric;
  const double share = is_total || strictness == Strictness::any ? share_for_totals : share_for_rates;
  for (const auto sign : signs_of_work) {
    const auto rate = is_rate ? std::optional(metric) : std::nullopt;
    const auto theirs = work_by_trial(run, run.cells[rival], sign, rate);
    const auto usual = usual_work(theirs);
    if (usual.count == 0) continue;
    const auto falls_short = [&](const Work& work) { return is_short(work, usual, share); };
    const auto own = work_by_trial(run, run.cells[cell], sign, rate);
    std::vector<double> counts;
    for (const auto& work : own) {
      if (falls_short(work)) counts.push_back(work.count);
    }
    const Incidence short_here{counts.size(), own.size()};
    const Incidence short_there{static_cast<std::size_t>(std::ranges::count_if(theirs, falls_short)), theirs.size()};
    const bool is_sure = short_here.surely_exceeds(short_there);
    // Trimming takes a few odd trials away. Where the rival's work varies too, only a sure difference counts.
    const bool is_beyond_trimming = short_there.events == 0 && counts.size() > trim_count(own.size());
    if (is_sure || is_beyond_trimming)
      return Shortfall{sign, rival, counts.size(), own.size(), median_of(counts), usual.count, is_sure};
  }
  return std::nullopt;
}

std::size_t cell_with_most_work(const Run& run) {
  std::pair<std::array<double, signs_of_work.size()>, std::size_t> most;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    decltype(most.first) counts{};
    std::ranges::transform(signs_of_work, counts.begin(),
                           [&](Lacking sign) { return usual_work(work_by_trial(run, run.cells[cell], sign)).count; });
    if (counts > most.first) most = {counts, cell};
  }
  return most.second;
}

}  // namespace aorta
