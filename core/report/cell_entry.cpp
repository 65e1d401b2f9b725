#include "core/report/cell_entry.hpp"

#include "core/judge/verdicts/comparisons.hpp"
#include "core/report/ranks_and_places.hpp"
#include "core/report/words/conclusions.hpp"
#include "core/report/words/figures.hpp"
#include "core/store/load.hpp"
#include "support/averages.hpp"
#include "support/display.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

void add_steps(const StoredCell& cell, CellResult& entry) {
  if (cell.printed_steps) {
    entry.steps = *cell.printed_steps;
    entry.step_source = StepSource::per_step;
    entry.step_times_ms.produce = [&cell](const auto& take) { for_each_printed_step(cell, take); };
    return;
  }
  std::vector<double> walls_ms;
  for (const auto& trial : cell.trials) {
    if (trial.launched && trial.is_judged()) walls_ms.push_back(trial.wall_seconds * 1000);
  }
  entry.steps = step_statistics(walls_ms);
  entry.step_source = walls_ms.empty() ? StepSource::missing : StepSource::wall_clock_total;
  entry.step_times_ms.produce = [ms = std::move(walls_ms)](const auto& take) { std::ranges::for_each(ms, take); };
}

std::optional<std::string> most_fired(const StoredCell& cell, Strings StoredTrial::*list) {
  NamedList<std::size_t> counts;
  for (const auto& trial : cell.trials) {
    for (const auto& id : trial.*list) ++entry_named(counts, id);
  }
  if (counts.empty()) return std::nullopt;
  return std::ranges::max_element(counts, {}, &Named<std::size_t>::value)->name;
}

void add_outcomes(const StoredCell& cell, CellResult& entry) {
  std::vector<double> walls;
  for (const auto& trial : cell.trials) {
    walls.push_back(trial.wall_seconds);
    ++entry_named(entry.exit_status_counts, name_of(trial.status));
    ++entry_named(entry.outcome_counts, trial.launched ? "completed" : "did_not_run");
  }
  entry.mean_wall_seconds = mean_of(walls);
  entry.error_count = cell.count(TrialVerdict::error);
  if (entry.error_count > 0)
    entry.error_rate = static_cast<double>(entry.error_count) / static_cast<double>(cell.trials.size());
  entry.iterations_text = no_figure;
  if (std::ranges::none_of(cell.trials, [](const StoredTrial& trial) { return trial.exit_code.has_value(); })) return;
  const int least = std::ranges::all_of(cell.trials, &StoredTrial::launched) ? 1 : 0;
  const int most = std::ranges::any_of(cell.trials, &StoredTrial::launched) ? 1 : 0;
  entry.least_iterations = least;
  entry.most_iterations = most;
  entry.iterations_text = least == most ? text_of("{}/1", most) : "0..1/1";
}

std::optional<std::string> stop_after_note(const Run& run, const StoredCell& cell) {
  const auto& stop = run.recipe.stop_after;
  if (!stop) return std::nullopt;
  const bool capped = std::ssize(cell.trials) >= stop->max_trials;
  if (!capped && cell.trials_wanted == stop->max_trials) return std::nullopt;
  return text_of("{}: {} {} event(s) in {} trial(s)", capped ? "cap reached" : "stopped early",
                 cell.count(stop->event_verdict), name_of(stop->event_verdict), cell.trials.size());
}

NamedList<MetricSummary> metrics_summary(const Run& run, const StoredCell& cell) {
  NamedList<MetricSummary> summary;
  const auto add = [&](const std::string& name, const std::vector<double>& values) {
    if (values.empty()) return;
    const auto [least, most] = std::ranges::minmax(values);
    summary.push_back(
        {name, {std::clamp(mean_of(values), least, most), least, most, static_cast<double>(values.size())}});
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
  if (!exit_codes.empty()) std::erase_if(summary, [](const auto& each) { return each.name == "exit_code"; });
  add("exit_code", exit_codes);
  return summary;
}

std::vector<CellEvidence> evidence_of(const StoredCell& cell) {
  std::vector<CellEvidence> examples;
  for (const auto& trial : cell.trials) {
    for (const auto& evidence : trial.evidence) {
      const auto known = std::ranges::find(examples, evidence.id, &Evidence::id);
      if (known != examples.end()) {
        ++known->trials;
        continue;
      }
      const auto log =
          evidence.line || or_none(evidence.source).ends_with(".log") ? evidence.source.value_or("") : "stderr.log";
      examples.push_back({evidence, trial.index, text_of("{}/trial_{}/{}", cell.folder, trial.index, log), 1});
    }
  }
  return examples;
}

TrialColumns columns_of(const Run& run, const StoredCell& cell) {
  TrialColumns columns;
  for (const auto& metric : run.metrics) columns.metrics.push_back({metric.name, {}});
  for (const auto& trial : cell.trials) {
    columns.trial.push_back(trial.index);
    columns.verdict.push_back(trial.verdict);
    columns.exit_code.push_back(trial.exit_code);
    if (cell.printed_steps) columns.warmup_steps.emplace_back(trial.warmup_steps);
    for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric)
      columns.metrics[metric].value.push_back(trial.metric(metric));
  }
  return columns;
}

void list_kernels(const Run& run, const CellJudgement& judged, const LongList<CellKernel>::Take& take) {
  double total = 0;
  for (const auto& entry : judged.kernels) total += entry.second.total_ns;
  for (const auto& [kernel, mean] : judged.kernels) {
    CellKernel row{run.kernels[kernel], mean.calls, mean.total_ns, mean.total_ns / mean.calls, mean.total_ns / total};
    if (const auto figures = judged.kernel_figures.find(kernel); figures != judged.kernel_figures.end()) {
      for (const auto& [metric, spread] : figures->second)
        row.metrics.push_back({run.metrics[metric].name, spread.median});
    }
    take(row);
  }
}

}  // namespace

CellResult cell_entry(const Run& run, const StoredCell& cell, const CellJudgement& judged) {
  const auto& rate = judged.failures;
  CellResult entry{.name = cell.cell.name,
                   .mitigations = cell.cell.mitigations,
                   .env = cell.cell.env,
                   .trials = cell.trials.size(),
                   .passed_count = rate.own.trials - rate.own.events,
                   .failed_count = rate.own.events,
                   .error = cell.error,
                   .top_failure = most_fired(cell, &StoredTrial::failures),
                   .top_warning = most_fired(cell, &StoredTrial::warnings),
                   .stop_after_note = stop_after_note(run, cell),
                   .metrics_summary = metrics_summary(run, cell),
                   .resumed = cell.cell.resumed,
                   .failure_rate = rate.own.share(),
                   .confound = describe_confound(judged.confound),
                   .step_time_ratio = judged.confound.step_time_ratio,
                   .directory = cell.folder,
                   .missing_trials = cell.missing_trials,
                   .command = cell.cell.command,
                   .params = cell.cell.params,
                   .failure_rate_p = rate.p,
                   .failure_rate_differs = rate.significant,
                   .evidence = evidence_of(cell),
                   .notes = cell.notes,
                   .typical = judged.typical,
                   .samples = columns_of(run, cell),
                   .profile = cell.profile,
                   .api_calls = cell.api_calls,
                   .copies = cell.copies,
                   .markers = cell.markers};
  if (judged.time) {
    auto& timeline = entry.timeline.emplace(*judged.time->median);
    (run.follows_steps && timeline.steps ? *timeline.steps : timeline.whole) = judged.time->mean;
  }
  entry.stack = cell.stack;
  entry.service = cell.cell.service;
  entry.sampled = cell.sampled;
  entry.settings = cell.cell.settings;
  entry.stopped = cell.cell.stopped;
  entry.broken_requirements = describe_requirements(judged.requirements.broken);
  entry.label = judged.label;
  entry.rank = judged.rank;
  if (cell.baseline) entry.baseline = run.cells[*cell.baseline].cell.name;
  if (rate.own.trials > 0) entry.failure_rate_interval = rate_interval(rate.own);
  add_steps(cell, entry);
  add_outcomes(cell, entry);
  add_spread_of_cell(cell, entry);
  entry.trial_paths.produce = [&](const auto& take) {
    if (cell.folder.empty()) return;
    for (const auto& trial : cell.trials) take(TrialPaths(path_join(run.folder, cell.folder), trial.index).record());
  };
  entry.kernels.produce = [&](const auto& take) { list_kernels(run, judged, take); };
  return entry;
}

}  // namespace aorta
