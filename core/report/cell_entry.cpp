#include "core/report/cell_entry.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "core/report/spread.hpp"
#include "core/store/layout.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

// The steps that the command printed; failing those, each launched trial counts as one step.
struct Steps {
  explicit Steps(const StoredCell& cell) {
    for (const auto& trial : cell.trials) ms.insert(ms.end(), trial.step_times_ms.begin(), trial.step_times_ms.end());
    printed = !ms.empty();
    for (const auto& trial : cell.trials) {
      if (!printed && trial.launched) ms.push_back(trial.wall_seconds * 1000);
    }
  }
  std::vector<double> ms;
  bool printed;
};

void add_step_statistics(Value& entry, std::vector<double> steps) {
  const double mean = mean_of(steps);
  if (steps.empty()) steps.push_back(0);
  std::ranges::sort(steps);
  double squares = 0;
  for (const double step : steps) squares += (step - mean) * (step - mean);
  entry.merge({{"mean_step_time_ms", mean},
               {"std_step_time_ms", std::sqrt(squares / static_cast<double>(steps.size()))},
               {"min_step_time_ms", steps.front()},
               {"max_step_time_ms", steps.back()},
               {"p50_step_time_ms", percentile(steps, 0.5)},
               {"p90_step_time_ms", percentile(steps, 0.9)},
               {"p99_step_time_ms", percentile(steps, 0.99)}});
}

void count_in(Value& counts, std::string_view key) { counts.set(key, counts[key].integer() + 1); }

Value most_fired(const StoredCell& cell, Strings StoredTrial::*list) {
  Value counts;
  for (const auto& trial : cell.trials) {
    for (const auto& id : trial.*list) count_in(counts, id);
  }
  const auto top = std::ranges::max_element(counts.members(), {},
                                            [](const Value::Member& member) { return member.second.integer(); });
  return top != counts.members().end() ? Value(top->first) : Value();
}

void add_outcomes(Value& entry, const StoredCell& cell) {
  Value outcomes = Value::Object();
  for (const auto& trial : cell.trials) count_in(outcomes, trial.launched ? "completed" : "did_not_run");
  const bool known =
      std::ranges::any_of(cell.trials, [](const StoredTrial& trial) { return trial.exit_code.has_value(); });
  const int least = outcomes["did_not_run"].is_null() ? 1 : 0;
  const int most = outcomes["completed"].is_null() ? 0 : 1;
  const auto if_known = [&](int value) { return known ? Value(value) : Value(); };
  entry.merge({{"outcome_counts", outcomes},
               {"executed_iter_min", if_known(least)},
               {"executed_iter_max", if_known(most)},
               {"configured_iters", if_known(1)},
               {"iters_display", !known ? "\xE2\x80\x94" : (least == most ? text_of("{}/1", most) : "0..1/1")}});
}

Value stop_after_note(const Run& run, const StoredCell& cell) {
  if (!run.recipe.stop_after) return {};
  const auto& stop = *run.recipe.stop_after;
  const auto events = std::ranges::count(cell.trials, stop.event_verdict, &StoredTrial::verdict);
  const bool capped = std::ssize(cell.trials) >= stop.max_trials;
  if (!capped && events < stop.events) return {};
  return text_of("{}: {} {} event(s) in {} trial(s)", capped ? "cap reached" : "stopped early", events,
                 stop.event_verdict, cell.trials.size());
}

Value metrics_summary(const Run& run, const StoredCell& cell) {
  Value summary = Value::Object();
  const auto add = [&](const std::string& name, const std::vector<double>& values) {
    if (values.empty()) return;
    const auto [least, most] = std::ranges::minmax(values);
    summary.set(name, Value::Object{{"mean", std::clamp(mean_of(values), least, most)},
                                    {"min", least},
                                    {"max", most},
                                    {"n", static_cast<double>(values.size())}});
  };
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    if (run.metrics[metric].role == MetricRole::wall_time && !run.wall_time_was_collected) continue;
    std::vector<double> values;
    for (const auto& sample : metric_samples(cell, metric)) values.push_back(sample.value);
    add(run.metrics[metric].name, values);
  }
  std::vector<double> exit_codes;
  for (const auto& trial : cell.trials) {
    if (trial.is_sample() && trial.exit_code) exit_codes.push_back(static_cast<double>(*trial.exit_code));
  }
  add("exit_code", exit_codes);
  return summary;
}

// A failed trial's wall time says when it died, not how fast it ran, so only printed steps and passing trials count.
std::optional<double> step_time_ratio(const Run& run, const StoredCell& cell, const StoredCell& base) {
  const Steps ours(cell);
  const Steps theirs(base);
  if (ours.printed && theirs.printed && mean_of(theirs.ms) > 0) return mean_of(ours.ms) / mean_of(theirs.ms);
  const auto wall = run.find_metric(wall_time_metric);
  if (!wall || ours.printed || theirs.printed) return std::nullopt;
  const auto before = metric_samples(base, *wall);
  const auto after = metric_samples(cell, *wall);
  return before.empty() || after.empty() ? std::nullopt : estimate_ratio(before, after, run.rounds_are_paired).ratio;
}

void add_confound(Value& entry, const Run& run, std::size_t index, const std::vector<FailureRate>& rates) {
  const auto& cell = run.cells[index];
  const auto ratio = cell.baseline ? step_time_ratio(run, cell, run.cells[*cell.baseline]) : std::nullopt;
  const auto tag = [&]() -> std::string {
    if (cell.error) return "error";
    if (std::ranges::none_of(cell.trials, &StoredTrial::launched)) return "did_not_run";
    if (!cell.baseline) return "(baseline)";
    if (!ratio) return "n/a";
    if (*ratio > run.recipe.judging.confound_threshold) return text_of("speed (+{:.0f}%)", 100 * (*ratio - 1));
    return rates[index].rate() >= rates[*cell.baseline].rate() ? "no effect" : "-";
  };
  entry.merge({{"confound", tag()}, {"step_time_ratio", ratio}});
}

// The first example of each detector that fired, and in how many trials it did.
Value evidence_of(const StoredCell& cell) {
  Value::Array examples;
  std::map<std::string, std::size_t> positions;
  for (const auto& trial : cell.trials) {
    for (const auto& evidence : trial.evidence.items()) {
      const auto [position, is_new] = positions.try_emplace(evidence["id"].text(), examples.size());
      if (is_new) {
        const auto log = evidence["line"].is_number() ? evidence["source"].text() : "stderr.log";
        examples.emplace_back(evidence).merge(
            {{"trial", trial.index}, {"log", text_of("{}/trial_{}/{}", cell.folder, trial.index, log)}});
      }
      count_in(examples[position->second], "trials");
    }
  }
  return examples;
}

// By column, to keep 100,000 trials small.
Value samples_of(const Run& run, const StoredCell& cell) {
  Value::Array indexes;
  Value::Array verdicts;
  Value::Array exit_codes;
  for (const auto& trial : cell.trials) {
    indexes.emplace_back(trial.index);
    verdicts.emplace_back(trial.verdict);
    exit_codes.emplace_back(trial.exit_code);
  }
  Value samples;
  samples.set("trial", std::move(indexes));
  samples.set("verdict", std::move(verdicts));
  samples.set("exit_code", std::move(exit_codes));
  samples.set("metrics", Value::Object());
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    Value::Array values;
    for (const auto& trial : cell.trials) values.emplace_back(trial.metric(metric));
    samples.member("metrics").set(run.metrics[metric].name, std::move(values));
  }
  return samples;
}

Value typical_values(const Run& run, const StoredCell& cell) {
  Value typical = Value::Object();
  for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
    const auto samples = metric_samples(cell, metric);
    if (samples.empty()) continue;
    const auto centre = estimate_centre(samples);
    typical.set(run.metrics[metric].name,
                Value::Object{{"value", centre.value}, {"ci_low", centre.low}, {"ci_high", centre.high}});
  }
  return typical;
}

Value kernel_entries(const Run& run, const KernelMeans& means, const KernelFigures& figures) {
  std::vector<std::pair<std::uint32_t, KernelMean>> sorted(means.begin(), means.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.total_ns; });
  double total = 0;
  for (const auto& entry : sorted) total += entry.second.total_ns;
  Value::Array entries;
  for (const auto& [kernel, mean] : sorted) {
    entries.emplace_back(Value::Object{{"name", run.kernels[kernel]},
                                       {"calls", mean.calls},
                                       {"total_ns", mean.total_ns},
                                       {"mean_ns", mean.total_ns / mean.calls},
                                       {"share", mean.total_ns / total}});
    if (!figures.contains(kernel)) continue;
    for (const auto& [metric, spread] : figures.at(kernel))
      entries.back().member("metrics").set(run.metrics[metric].name, spread.median);
  }
  return entries;
}

void add_our_keys(Value& entry, const Run& run, const StoredCell& cell, const FailureRate& rate) {
  Value interval;
  if (rate.valid > 0) {
    const auto [low, high] = rate_interval(rate.failed, rate.valid);
    interval = Value::Array{low, high};
  }
  Value::Array notes;
  for (const auto& [text, trials] : cell.notes) notes.emplace_back(Value::Object{{"text", text}, {"trials", trials}});
  entry.merge({{"baseline", cell.baseline ? Value(run.cells[*cell.baseline].cell.name) : Value()},
               {"directory", cell.folder},
               {"missing_trials", cell.missing_trials},
               {"command", cell.cell.command},
               {"params", variables_to_value(cell.cell.params)},
               {"failure_rate_ci", interval},
               {"failure_rate_p", rate.p},
               {"failure_rate_differs", rate.significant},
               {"evidence", evidence_of(cell)},
               {"notes", notes},
               {"typical", typical_values(run, cell)}});
  entry.set("samples", samples_of(run, cell));
}

}  // namespace

Value cell_entry(const Run& run, std::size_t index, const std::vector<FailureRate>& rates, const KernelMeans& kernels,
                 const KernelFigures& figures) {
  const auto& cell = run.cells[index];
  const auto& rate = rates[index];
  const Steps steps(cell);
  std::vector<double> walls;
  Value statuses = Value::Object();
  Value::Array paths;
  for (const auto& trial : cell.trials) {
    walls.push_back(trial.wall_seconds);
    count_in(statuses, trial.exit_status);
    if (!cell.folder.empty()) paths.emplace_back(TrialPaths(path_join(run.folder, cell.folder), trial.index).record());
  }
  const auto errors = cell.trials.size() - rate.valid;
  const double error_rate = errors > 0 ? static_cast<double>(errors) / static_cast<double>(cell.trials.size()) : 0;

  Value entry = Value::Object{{"name", cell.cell.name},
                              {"mitigations", cell.cell.mitigations},
                              {"environment", "local"},
                              {"extra_env", Value::Object()},
                              {"resolved_env_vars", variables_to_value(cell.cell.env)},
                              {"trials", cell.trials.size()},
                              {"passed_count", rate.valid - rate.failed},
                              {"failed_count", rate.failed}};
  add_step_statistics(entry, steps.ms);
  entry.merge({{"mean_wall_clock_sec", mean_of(walls)}, {"exit_status_counts", statuses}});
  entry.set("step_times_ms", steps.ms);
  entry.set("trial_paths", std::move(paths));
  entry.merge({{"error", cell.error},
               {"step_time_source", steps.printed ? "per_step" : (steps.ms.empty() ? "missing" : "wall_clock_total")},
               {"failure_hints", Value::Array()}});
  add_outcomes(entry, cell);
  entry.merge({{"workload_config", Value::Object()},
               {"top_failure_detector_id", most_fired(cell, &StoredTrial::failures)},
               {"top_warn_detector_id", most_fired(cell, &StoredTrial::warnings)},
               {"stop_after_note", stop_after_note(run, cell)},
               {"error_count", errors},
               {"metrics_summary", metrics_summary(run, cell)},
               {"audit_metadata", Value::Object()},
               {"resumed", cell.resumed},
               {"failure_rate", rate.rate()},
               {"error_rate", error_rate},
               {"unreliable", error_rate >= 0.1}});
  add_confound(entry, run, index, rates);
  entry.set("resolved_environment", Value::Object{{"name", "local"},
                                                  {"docker", nullptr},
                                                  {"venv", nullptr},
                                                  {"env", Value::Object()},
                                                  {"source_package", "aorta"},
                                                  {"inline", false}});
  add_our_keys(entry, run, cell, rate);
  add_spread_of_cell(cell, entry);
  entry.set("kernels", kernel_entries(run, kernels, figures));
  if (!cell.profile.is_null()) entry.set("profile", cell.profile);
  return entry;
}

}  // namespace aorta
