#include "core/store/two_runs.hpp"

#include <map>

#include "core/store/windows.hpp"
#include "core/store/yardsticks.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

std::size_t adopt_cell(Run& joined, const Run& from, std::size_t index, const std::string& label) {
  auto cell = from.cells[index];
  if (from.kind == RunKind::sweep && !cell.folder.empty())
    cell.folder = absolute_path(path_join(from.folder, cell.folder));
  cell.cell.name = from.cells.size() > 1 ? path_join(label, cell.cell.name) : label;
  cell.baseline.reset();
  cell.cell.stopped.reset();
  for (auto& trial : cell.trials) {
    std::erase_if(trial.metrics,
                  [&](const auto& metric) { return is_of_recorded_steps(from, from.metrics[metric.first]); });
    for (auto& metric : trial.metrics) metric.first = joined.metric_id(from.metrics[metric.first]);
    std::ranges::sort(trial.metrics);
    if (trial.profiled_metrics) {
      for (auto& metric : *trial.profiled_metrics) metric.first = joined.metric_id(from.metrics[metric.first]);
    }
    for (auto& sample : trial.step_kernels) sample.kernel = joined.kernel_id(from.kernels[sample.kernel]);
    for (auto& sample : trial.kernels) sample.kernel = joined.kernel_id(from.kernels[sample.kernel]);
    std::ranges::sort(trial.kernels, {}, &KernelSample::kernel);
    for (auto& figure : trial.kernel_figures)
      figure = {joined.kernel_id(from.kernels[figure.kernel]), joined.metric_id(from.metrics[figure.metric]),
                figure.value};
  }
  for (const auto& recording : from.recordings) {
    if (recording.cell == index) joined.recordings.push_back({joined.cells.size(), recording.trial, recording.source});
  }
  joined.cells.push_back(std::move(cell));
  return joined.cells.size() - 1;
}

// Counting changes a kernel's timing, so a difference from ordinary times would mean nothing.
void drop_times(Run& run) {
  for (auto& cell : run.cells) {
    for (auto& trial : cell.trials) {
      trial.kernels.clear();
      trial.step_kernels.clear();
      trial.timeline.reset();
      trial.diagnosis.reset();
      std::erase_if(trial.metrics, [&](const auto& figure) {
        const auto& metric = run.metrics[figure.first];
        return metric.unit == "ms" || metric.role == MetricRole::printed;
      });
    }
  }
  run.add_caution(cautions::OneSideCounted());
}

void flatten(const Value& value, const std::string& path, std::map<std::string, std::string>& out) {
  for (const auto& [key, member] : value.members())
    flatten(member, text_of("{}{}{}", path, path.empty() ? "" : ".", key), out);
  if (value.is_array() && value.at(0).is_text()) {
    out[path] = shell_words(value.texts());
    return;
  }
  for (std::size_t at = 0; at < value.items().size(); ++at) flatten(value.at(at), text_of("{}[{}]", path, at), out);
  if (!value.is_object() && !value.is_array() && !value.is_null())
    out[path] = value.is_text() ? value.text() : to_json(value);
}

// Which launches a run counted, in words.
std::string filter_of(const Run& run) {
  const auto recording = run.kind == RunKind::sweep || run.recordings.empty()
                             ? Recording{.reading = run.recipe.reading, .kernel_patterns = run.manifest.kernel_patterns}
                             : run.recordings.front().source;
  std::map<std::string, std::string> parts;
  flatten(recording.reading.filter, "", parts);
  flatten(recording.kernel_patterns, "a collector's pattern", parts);
  Strings words;
  for (const auto& [key, value] : parts) {
    if (key != "operator" && (key != "skip_first" || value != "0")) words.push_back(text_of("{} {}", key, value));
  }
  return words.empty() ? "none" : join(words, ", ");
}

// A sum over other launches would pass for a change in speed.
void check_filters(const Run& baseline, const Run& candidate, Run& joined) {
  if (filter_of(baseline) == filter_of(candidate) || baseline.kernels.empty() || candidate.kernels.empty()) return;
  for (auto& cell : joined.cells) {
    for (auto& trial : cell.trials) joined.drop_kernel_figures(trial);
  }
  joined.add_caution(cautions::UnlikeFilters{filter_of(baseline), filter_of(candidate)});
}

void check_patterns(const Run& baseline, const Run& candidate, Run& joined) {
  const auto& before = baseline.recipe;
  const auto& after = candidate.recipe;
  cautions::UnlikeDefinitions unlike{before.step_time_regex && after.step_time_regex &&
                                     before.step_time_regex->pattern() != after.step_time_regex->pattern()};
  for (const auto& metric : after.metrics) {
    const auto old = std::ranges::find(before.metrics, metric.name, &DeclaredMetric::name);
    const auto meaning = [](const DeclaredMetric& each) {
      return std::tuple(each.regex ? each.regex->pattern() : "", each.key, each.reduce, each.unit, each.better);
    };
    if (old != before.metrics.end() && meaning(*old) != meaning(metric)) unlike.metrics.push_back(metric.name);
  }
  if (unlike.step_time || !unlike.metrics.empty()) joined.add_caution(unlike);
}

void adopt_warnings(Run& joined, const Run& from, const std::string& label) {
  for (const auto& caution : from.cautions) joined.cautions.emplace_back(caution).side = label;
  for (const auto& warning : from.warnings) {
    // All that is said of raw files is about their records, and so weakens the verdict.
    joined.cautions.push_back({.fact = cautions::Recorded{CautionKind::note, warning},
                               .weakens_a_verdict = from.kind == RunKind::analysis,
                               .side = label});
  }
}

std::map<std::string, std::string> circumstances(const Run& run, const Run& other) {
  std::map<std::string, std::string> facts;
  flatten(run.environment, "", facts);
  for (const char* key : {"command", "collect", "filter", "env", "setup", "prepare", "service"})
    flatten(run.manifest.recipe[key], key, facts);
  for (const auto& collector : run.manifest.recipe["collect"].members()) facts["collect"] += collector.first + " ";
  const auto add_settings = [&](const Cell& cell, const std::string& prefix) {
    if (prefix.empty() || Value(cell.command) != run.manifest.recipe["command"])
      flatten(cell.command, prefix + "command", facts);
    flatten(to_value(cell.params), prefix + "params", facts);
    flatten(to_value(cell.env), prefix + "env", facts);
  };
  if (run.cells.size() == 1 && other.cells.size() == 1) {
    add_settings(run.cells[0].cell, "");
  } else if (!run.manifest.recipe["cells"].is_null() || !other.manifest.recipe["cells"].is_null()) {
    // The name of a listed cell, unlike one made from axes, does not say what its settings are.
    for (const auto& each : run.cells) {
      const auto is_namesake = [&](const StoredCell& cell) { return cell.cell.name == each.cell.name; };
      if (std::ranges::any_of(other.cells, is_namesake)) add_settings(each.cell, each.cell.name + ": ");
    }
  }
  if (const auto& code = run.manifest.code; code && other.manifest.code && !code->checkouts.empty()) {
    facts["git.commit"] = code->checkouts.front().commit;
    facts["git.uncommitted_changes"] = code->checkouts.front().uncommitted_digest().value_or("none");
  }
  facts.erase("captured_at");
  return facts;
}

std::vector<EnvironmentDifference> environment_differences(const Run& baseline, const Run& candidate) {
  auto before = circumstances(baseline, candidate);
  auto after = circumstances(candidate, baseline);
  for (const auto& fact : before) after.try_emplace(fact.first, "(not set)");
  std::vector<EnvironmentDifference> differences;
  for (const auto& [name, value] : after) {
    const auto& old = before.try_emplace(name, "(not set)").first->second;
    // Raw profiler output records little, and what it lacks is not a difference.
    const bool unknown = baseline.kind != candidate.kind && (old == "(not set)" || value == "(not set)");
    if (old != value && !unknown) differences.push_back({name, old, value});
  }
  return differences;
}

// A side with no record, such as raw files, differs in nothing that is known.
void add_stack_differences(const StoredCell& baseline, const StoredCell& candidate, Run& joined) {
  if (baseline.stack.empty() || candidate.stack.empty()) return;
  for (auto& difference : stack_differences(baseline.stack, candidate.stack)) {
    difference.name = "stack." + difference.name;
    if (!contains(joined.environment_differences, difference))
      joined.environment_differences.push_back(std::move(difference));
  }
}

}  // namespace

Run join_runs(const Run& baseline, const std::string& baseline_label, const Run& candidate,
              const std::string& candidate_label) {
  Run joined;
  joined.kind = RunKind::comparison;
  joined.manifest = candidate.manifest;
  joined.manifest.steering.bisection.reset();
  joined.manifest.steering.was_watched |= baseline.manifest.steering.was_watched;
  joined.recipe.trials = candidate.recipe.max_trials();
  joined.recipe.judging = candidate.recipe.judging;
  joined.recipe.metrics = candidate.recipe.metrics;
  joined.recipe.step_time_regex = candidate.recipe.step_time_regex;
  joined.recipe.detectors = candidate.recipe.detectors;
  joined.environment = candidate.environment;
  joined.environment_differences = environment_differences(baseline, candidate);
  joined.wall_time_was_collected = baseline.wall_time_was_collected && candidate.wall_time_was_collected;
  adopt_warnings(joined, baseline, baseline_label);
  adopt_warnings(joined, candidate, candidate_label);

  std::map<std::size_t, std::size_t> adopted;
  Strings unmatched;
  for (std::size_t index = 0; index < candidate.cells.size(); ++index) {
    const auto& name = candidate.cells[index].cell.name;
    const auto same_name =
        std::ranges::find_if(baseline.cells, [&](const StoredCell& cell) { return cell.cell.name == name; });
    if (same_name == baseline.cells.end() && baseline.cells.size() > 1) {
      unmatched.push_back(name);
      continue;
    }
    const auto counterpart =
        baseline.cells.size() > 1 ? static_cast<std::size_t>(same_name - baseline.cells.begin()) : 0;
    if (!adopted.contains(counterpart))
      adopted[counterpart] = adopt_cell(joined, baseline, counterpart, baseline_label);
    const auto position = adopt_cell(joined, candidate, index, candidate_label);
    joined.cells[position].baseline = adopted[counterpart];
    add_stack_differences(baseline.cells[counterpart], candidate.cells[index], joined);
  }
  if (joined.cells.empty())
    fail("the two runs have no cell name in common. Name one cell of each: aorta compare RUN/CELL RUN/CELL");
  for (std::size_t index = 0; index < baseline.cells.size(); ++index) {
    if (!adopted.contains(index)) unmatched.push_back(baseline.cells[index].cell.name);
  }
  if (!unmatched.empty())
    joined.warnings.push_back("cells that only one run has are left out: " + abbreviate(join(unmatched, ", "), 300));
  if (baseline.timed_under_counters != candidate.timed_under_counters) drop_times(joined);
  check_filters(baseline, candidate, joined);
  check_patterns(baseline, candidate, joined);
  joined.is_filtered = baseline.is_filtered || candidate.is_filtered;
  joined.recipe.profile_trials = std::min(baseline.recipe.profile_trials, candidate.recipe.profile_trials);
  joined.recipe.steps = std::max(baseline.recipe.steps, candidate.recipe.steps);
  settle_windows(joined);
  settle_yardsticks(joined);
  return joined;
}

}  // namespace aorta
