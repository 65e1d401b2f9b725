#include "core/trial/samplers.hpp"

#include <cmath>

#include "core/model/series.hpp"
#include "core/trial/collectors.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

struct SteadyStretch {
  double steps = 0;
  double step_ms = 0;
};

// Printed steps, or else recorded ones.
SteadyStretch steady_stretch_of(const TrialResult& trial) {
  const auto& all = trial.metrics.all;
  const auto printed =
      std::ranges::find_if(all, [](const Metric& each) { return each.info.name == steady_step_time_metric; });
  if (printed != all.end() && trial.warmup_steps) {
    const auto steps = trial.findings.step_times_ms.size() + trial.findings.unlisted_steps.count - *trial.warmup_steps;
    // Where ranks print their steps, each has its share.
    const auto ranks = std::max<std::int64_t>(1, or_none(trial.ranks).size);
    return {static_cast<double>(steps) / static_cast<double>(ranks), printed->value.number()};
  }
  for (const auto& collection : trial.collections) {
    if (const auto& steps = or_none(collection.summary.timeline).steps)
      return {static_cast<double>(steps->steady_count), steps->parts.total() / 1e6};
  }
  return {};
}

// Steps carry no time of day, so they are taken to lie where the GPU drew most.
void add_step_energy(const std::vector<TimeSeries>& series, TrialResult& trial) {
  constexpr double shortest_ms = 1000;  // a counter is updated ten times a second
  const auto [steps, step_ms] = steady_stretch_of(trial);
  if (steps == 0 || !peak_energy_within(series, 0)) return;
  const auto joules = steps * step_ms >= shortest_ms ? peak_energy_within(series, steps * step_ms) : std::nullopt;
  if (joules) {
    trial.metrics.add({"step_energy_j", "J", Direction::lower}, *joules / steps);
  } else {
    trial.asides.emplace_back(
        steps * step_ms < shortest_ms
            ? "there is no step_energy_j, because the steady steps take under a second in all"
            : "there is no step_energy_j, because the steps add up to more than the time that was sampled");
  }
}

void take_reply(const std::string& name, Reply<Samplings> reply, TrialResult& trial) {
  const auto about = [&](const std::string& text) { return text_of("collector '{}': {}", name, text); };
  for (const auto& warning : reply.warnings) trial.notes.push_back(about(warning));
  if (reply.is_fault())
    trial.notes.push_back(text_of("collector '{}' {}, so its metrics are missing", name, reply.message));
  if (!reply.ok() && !reply.is_fault()) trial.notes.push_back(about(reply.message));
  for (const auto& remark : reply.answer.remarks) trial.asides.push_back(about(remark));
  std::ranges::move(reply.answer.scalars, std::back_inserter(trial.sampled_metrics));
  std::ranges::move(reply.answer.series, std::back_inserter(trial.sampled.series));
}

}  // namespace

void Samplers::measure(const std::vector<ChosenPlugin>& samplers, const Variables& env,
                       const std::vector<std::uint64_t>& roots, const std::function<void()>& command,
                       TrialResult& trial) {
  std::vector<std::pair<std::string, Sampling>> running;
  for (const auto& sampler : samplers) {
    const auto& name = sampler.info.name;
    auto& seat = seats_.try_emplace(name, timeout_).first->second;
    if (seat.hangs < hangs_tolerated) {
      running.emplace_back(name, Sampling(seat.worker, {sampler.call(env), roots}));
    } else {
      trial.notes.push_back(text_of("collector '{}': left out, after hanging {} times", name, hangs_tolerated));
    }
  }
  if (!running.empty()) trial.sampled = {trial.index, profiler_clocks_ns()};
  const auto start = clock_ns(CLOCK_MONOTONIC);
  for (const auto& each : running) each.second.start(start);
  command();
  for (const auto& each : running) each.second.stop();
  for (auto& [name, sampling] : running) {
    auto reply = sampling.finish();
    if (reply.outcome == Outcome::hung) ++seats_.at(name).hangs;
    take_reply(name, std::move(reply), trial);
  }
}

void conclude_sampling(TrialResult& trial) {
  constexpr std::size_t points_stored = 300;
  if (!trial.sampled_metrics.empty()) trial.metrics.add_summary("", {.scalars = trial.sampled_metrics}, trial.notes);
  add_step_energy(trial.sampled.series, trial);
  for (auto& series : trial.sampled.series) {
    thin_series(series, points_stored);
    for (double& ms : series.times_ms) ms = std::round(ms * 1000) / 1000;
  }
}

}  // namespace aorta
