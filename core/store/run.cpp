#include "core/store/run.hpp"

#include <cmath>

#include "support/averages.hpp"
#include "support/install.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {

// Later detectors are more particular. But a traceback is found by its first line, and the exit's evidence has its
// last.
std::string StoredTrial::cause_of_failure() const {
  const auto telling = std::find_if(evidence.rbegin(), evidence.rend(),
                                    [](const Evidence& each) { return each.id != "tier4:python_traceback"; });
  if (telling != evidence.rend()) return telling->text;
  return evidence.empty() ? "" : evidence.front().text;
}

bool StoredTrial::ran_out_of_memory() const {
  return std::ranges::any_of(failures, [](const std::string& detector) { return detector.ends_with("out_of_memory"); });
}

std::optional<double> StoredTrial::metric(std::uint32_t id) const {
  const auto found = std::ranges::lower_bound(metrics, id, {}, &std::pair<std::uint32_t, double>::first);
  return found != metrics.end() && found->first == id ? std::optional(found->second) : std::nullopt;
}

void StoredTrial::add_metric(std::uint32_t id, double value) {
  metrics.emplace(std::ranges::upper_bound(metrics, id, {}, &std::pair<std::uint32_t, double>::first), id, value);
}

const Diagnosis* StoredCell::diagnosis() const {
  std::vector<const Diagnosis*> all;
  for (const auto& trial : trials) {
    if (trial.is_sample() && trial.diagnosis) all.push_back(trial.diagnosis.get());
  }
  if (std::ranges::any_of(all, &Diagnosis::fits)) std::erase_if(all, [](const Diagnosis* each) { return !each->fits; });
  std::ranges::stable_sort(
      all, {}, [](const Diagnosis* each) { return each->step.unprofiled_ns.value_or(each->step.recorded_ns); });
  return all.empty() ? nullptr : all[(all.size() - 1) / 2];
}

std::size_t StoredCell::count(TrialVerdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(trials, verdict, &StoredTrial::verdict));
}

std::size_t StoredCell::timeouts() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      trials, [](const StoredTrial& trial) { return trial.timed_out && trial.verdict == TrialVerdict::error; }));
}

std::size_t StoredCell::judged_trials() const {
  return static_cast<std::size_t>(std::ranges::count_if(trials, &StoredTrial::is_judged));
}

std::size_t StoredCell::not_finite_trials(std::string_view metric) const {
  return static_cast<std::size_t>(std::ranges::count_if(trials, [&](const StoredTrial& trial) {
    return trial.is_sample() && trial.is_judged() && contains(trial.not_finite, metric);
  }));
}

std::optional<StepDefinition> StoredCell::step_definition() const {
  std::optional<StepDefinition> source;
  std::vector<double> items;
  std::vector<double> values;
  for (const auto& trial : trials) {
    if (!trial.is_sample() || !trial.is_judged() || !trial.step_definition) continue;
    if (!source) source = trial.step_definition;
    items.push_back(trial.step_definition->items);
    values.push_back(trial.step_definition->values);
  }
  if (source) source->items = median_of(items);
  if (source) source->values = median_of(values);
  return source;
}

bool StoredCell::lacks_records() const {
  return std::ranges::any_of(trials, [](const StoredTrial& trial) {
    return trial.is_sample() && trial.lost_records && !trial.kernels.empty();
  });
}

void StoredCell::keep_other_records(const Summary& summary) {
  constexpr std::size_t most_kept = 50;
  if (!api_calls.empty() || !copies.empty() || !markers.empty()) return;
  std::ranges::copy(first_of(summary.api_calls, most_kept), std::back_inserter(api_calls));
  std::ranges::copy(first_of(summary.copies, most_kept), std::back_inserter(copies));
  std::ranges::copy(first_of(summary.markers, most_kept), std::back_inserter(markers));
}

bool Run::has_passing_trial() const {
  return std::ranges::any_of(cells, [](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0; });
}

void Run::add_caution(const cautions::Fact& fact) {
  const auto fields = to_json(fact);
  if (std::ranges::none_of(cautions, [&](const Caution& each) { return to_json(each.fact) == fields; }))
    cautions.push_back({fact});
}

Strings Run::metric_names() const {
  Strings names;
  for (const auto& metric : metrics) names.push_back(metric.name);
  return names;
}

std::optional<std::uint32_t> Run::find_metric(std::string_view name) const {
  for (auto id = metric_ids_.size(); id < metrics.size(); ++id) metric_ids_.emplace(metrics[id].name, id);
  const auto found = metric_ids_.find(name);
  return found != metric_ids_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint32_t Run::metric_id(const MetricInfo& info) {
  if (const auto id = find_metric(info.name)) return *id;
  metrics.push_back(info);
  return static_cast<std::uint32_t>(metrics.size() - 1);
}

std::uint32_t Run::kernel_id(const std::string& name) {
  const auto [entry, is_new] = kernel_ids_.try_emplace(name, kernels.size());
  if (is_new) kernels.push_back(name);
  return entry->second;
}

void Run::add_figures(StoredTrial& trial, const Metrics& figures, const Summary& summary) {
  for (const auto& [info, value] : figures.all) {
    if (value.is_number()) trial.add_metric(metric_id(info), value.number());
  }
  timed_under_counters |= summary.timed_under_counters;
  trial.lost_records |= summary.lost_records;
  is_filtered |= summary.is_filtered;
  for (const auto& kernel : summary.kernels) {
    for (const auto& [name, figure] : or_none(kernel.metrics)) {
      const auto* described = summary.profile.metric(name);
      const auto id = metric_id(
          {name, figure.unit, described != nullptr ? described->better : Direction::neither, MetricRole::counter});
      if (!figure.impossible) trial.kernel_figures.push_back({kernel_id(kernel.name), id, figure.value});
    }
  }
  if (summary.diagnosis) trial.diagnosis = std::make_shared<Diagnosis>(*summary.diagnosis);
  if (!summary.is_timed()) return;
  trial.kernels.reserve(summary.kernels.size());
  for (const auto& kernel : summary.kernels) {
    trial.kernels.push_back({kernel_id(kernel.name), kernel.calls ? static_cast<double>(*kernel.calls) : NAN,
                             static_cast<double>(kernel.total_ns.value_or(0))});
    if (kernel.step_calls > 0)
      trial.step_kernels.push_back({trial.kernels.back().kernel, kernel.step_calls, kernel.step_ns});
  }
  std::ranges::sort(trial.kernels, {}, &KernelSample::kernel);
  if (summary.timeline) trial.timeline = std::make_shared<Timeline>(*summary.timeline);
}

void Run::drop_kernel_figures(StoredTrial& trial) const {
  trial.kernels.clear();
  trial.kernel_figures.clear();
  trial.step_kernels.clear();
  trial.timeline.reset();
  trial.diagnosis.reset();
  std::erase_if(trial.metrics, [&](const auto& figure) { return follows_from_kernels(metrics[figure.first]); });
}

void Run::prefer_whole_recordings(StoredCell& cell) const {
  const auto is_whole = [](const StoredTrial& trial) {
    return trial.is_sample() && !trial.lost_records && !trial.kernels.empty();
  };
  if (std::ranges::none_of(cell.trials, is_whole)) return;
  for (auto& trial : cell.trials) {
    if (trial.lost_records) drop_kernel_figures(trial);
  }
}

void Run::assign_baselines() {
  // With equal_params, each set of parameters has its own baseline: the cell most like the run's.
  std::unordered_map<std::string, std::size_t> baselines;
  const auto group = [&](std::size_t index) {
    return recipe.judging.equal_params ? describe_variables(cells[index].cell.params) : "";
  };
  const auto likeness = [&](std::size_t index) {
    const auto& cell = cells[index].cell;
    const auto& base = cells[baseline].cell;
    return std::ranges::count_if(cell.env, [&](const Variable& variable) { return contains(base.env, variable); }) +
           (cell.mitigations == base.mitigations ? 1000 : 0) + (index == baseline ? 1 : 0);
  };
  for (std::size_t index = 0; index < cells.size(); ++index) {
    auto& best = baselines.try_emplace(group(index), index).first->second;
    if (likeness(index) > likeness(best)) best = index;
  }
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const auto chosen = baselines.at(group(index));
    cells[index].baseline = chosen != index ? std::optional(chosen) : std::nullopt;
  }
}

StepStatistics step_statistics(std::vector<double> steps) {
  if (steps.empty()) return {};
  const double mean = mean_of(steps);
  std::ranges::sort(steps);
  double squares = 0;
  for (const double step : steps) squares += (step - mean) * (step - mean);
  return {mean,
          std::sqrt(squares / static_cast<double>(steps.size())),
          steps.front(),
          steps.back(),
          percentile(steps, 0.5),
          percentile(steps, 0.9),
          percentile(steps, 0.99)};
}

Run run_of_analysis(const Analysis& analysis, const std::string& name) {
  Run run;
  run.kind = RunKind::analysis;
  run.manifest = {.aorta_version = aorta_version(), .run_timestamp = utc_time("%FT%H-%M-%S")};
  Value::Array gpus;
  for (const auto& device : analysis.summary.devices) {
    const auto* architecture = find_named(or_none(device.attributes), "architecture");
    Value gpu = Value::Object{{"name", device.name},
                              {"architecture", architecture != nullptr ? Value(*architecture) : Value()}};
    if (!device.name.empty() && !contains(gpus, gpu)) gpus.push_back(std::move(gpu));
  }
  if (!gpus.empty()) run.environment.set("gpus", std::move(gpus));
  run.cells.push_back({.cell = {{name}}, .profile = analysis.summary.whole_profile()});
  add_trial(run, analysis);
  return run;
}

Run run_of_benchmarks(const std::vector<std::vector<Benchmark>>& files, const std::string& name) {
  Run run;
  run.kind = RunKind::analysis;
  run.manifest = {.aorta_version = aorta_version(), .run_timestamp = utc_time("%FT%H-%M-%S")};
  auto& trials = run.cells.emplace_back(StoredCell{.cell = {{name}}}).trials;
  const auto add = [&](std::size_t trial, const MetricInfo& metric, double value) {
    while (trials.size() <= trial) trials.push_back({.index = std::ssize(trials)});
    trials[trial].add_metric(run.metric_id(metric), value);
  };
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (const auto& [metric, repetitions] : files[file]) {
      if (files.size() > 1) add(file, metric, median_of(repetitions));
      for (std::size_t at = 0; files.size() == 1 && at < repetitions.size(); ++at) add(at, metric, repetitions[at]);
    }
  }
  run.recipe.trials = std::ssize(trials);
  if (files.size() == 1 && trials.size() > 1) run.add_caution(cautions::RepetitionsAsTrials());
  return run;
}

void add_trial(Run& run, const Analysis& analysis) {
  auto& cell = run.cells.front();
  for (const auto& warning : analysis.warnings) append_unique(run.warnings, warning);
  Metrics figures;
  figures.add_summary(analysis.metric_prefix, analysis.summary, run.warnings);
  StoredTrial trial{.index = std::ssize(cell.trials)};
  run.add_figures(trial, figures, analysis.summary);
  run.recordings.push_back({0, trial.index, analysis.recording});
  run.recipe.trials = trial.index + 1;
  cell.trials.push_back(std::move(trial));
  cell.ranks.add(analysis.summary);
  cell.keep_other_records(analysis.summary);
  run.prefer_whole_recordings(cell);
}

}  // namespace aorta
