#include "core/store/run.hpp"

#include <cmath>

#include "core/store/layout.hpp"
#include "core/store/profile.hpp"
#include "core/store/trial_files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

void count_note(StoredCell& cell, const std::string& note) {
  constexpr std::size_t most_notes = 20;
  const auto known = std::ranges::find(cell.notes, note, &std::pair<std::string, std::size_t>::first);
  if (known != cell.notes.end()) {
    ++known->second;
  } else if (cell.notes.size() < most_notes) {
    cell.notes.emplace_back(note, 1);
  }
}

void add_recordings(Run& run, std::int64_t index, const Value& ours, const std::string& artifact_root) {
  for (const auto& collection : ours["collections"].items()) {
    if (collection["folder"].text().empty()) continue;
    const auto folder = path_join(artifact_root, folder_name(collection["folder"].text()));
    const Value whole =
        Value::Object{{"collector", collection["collector"]}, {"options", collection["options"]}, {"folder", folder}};
    Value::Array inputs;
    for (const auto& rank : collection["summary"]["ranks"].items()) {
      if (ours["ranks"].is_null()) break;  // not launched by aorta, so there are no folders by rank
      inputs.emplace_back(whole).merge({{"folder", path_join(folder, rank_folder_name(rank["rank"].integer()))},
                                        {"rank", rank["rank"]},
                                        {"host", rank["host"]}});
    }
    if (inputs.empty()) inputs.push_back(whole);
    run.recordings.push_back({run.cells.size() - 1, index,
                              Value::Object{{"inputs", inputs},
                                            {"filter", run.manifest["recipe"]["filter"]},
                                            {"kernel_patterns", run.manifest["kernel_patterns"]}}});
  }
}

void add_inputs(Run& run, const Value& inputs) {
  auto& latest = run.cells.back().inputs;
  for (const auto& [name, digest] : inputs.members()) {
    if (digest.is_null()) {
      run.written_files.insert(name);
    } else if (latest[name] != digest) {
      if (latest[name].is_text())
        append_unique(run.warnings,
                      text_of("'{}' changed during the sweep, so its trials did not all run alike", name));
      latest.set(name, digest);
    }
  }
}

std::optional<std::uint32_t> place_id(StoredCell& cell, const Placement& place) {
  if (place.host.empty()) return std::nullopt;
  // Neighbouring trials mostly share a place.
  const auto known = std::find(cell.places.rbegin(), cell.places.rend(), place);
  if (known != cell.places.rend()) return static_cast<std::uint32_t>(cell.places.rend() - known - 1);
  cell.places.push_back(place);
  return static_cast<std::uint32_t>(cell.places.size() - 1);
}

void load_trial(Run& run, const TrialPaths& paths, std::int64_t index) {
  const auto record = read_json_file(paths.record());
  const auto& result = record["result"];
  const auto& values = result["metrics"];
  const auto& ours = record["aorta"];
  if (!ours.is_object() || !record["exit_status"].is_text()) fail("{} is not a trial record", paths.record());

  StoredTrial trial;
  trial.index = index;
  trial.verdict = values["verdict"].is_text() ? values["verdict"].text() : "error";
  trial.exit_status = record["exit_status"].text();
  if (values["exit_code"].is_number()) trial.exit_code = values["exit_code"].integer();
  trial.launched = result["main_work_started"].boolean();
  trial.profiled = ours["profiled"].boolean();
  trial.started_at_us = ours["started_at_us"].integer();
  trial.wall_seconds = record["wall_clock_sec"].number();
  trial.failures = values["failure_detectors_fired"].texts();
  trial.errors = values["error_detectors_fired"].texts();
  trial.warnings = values["warn_detectors_fired"].texts();
  trial.evidence = ours["evidence"];
  trial.place = place_id(run.cells.back(), placement_in_record(record));
  for (const auto& rank : ours["ranks"]["missing"].items()) trial.missing_ranks.push_back(rank.integer());
  for (const auto& step : result["step_times_ms"].items()) trial.step_times_ms.push_back(step.number());

  const auto& collections = ours["collections"].items();
  const auto with_kernels = std::ranges::find_if(collections, [&](const Value& entry) {
    return trial.missing_ranks.empty() && !entry["summary"]["kernels"].items().empty();
  });
  if (with_kernels != collections.end() && trial.is_sample()) run.cells.back().ranks.add((*with_kernels)["summary"]);
  const Value none;
  run.add_figures(trial, {values, ours["metric_info"]},
                  with_kernels != collections.end() ? (*with_kernels)["summary"] : none);
  if (with_kernels != collections.end() && trial.is_sample() && run.cells.back().profile.is_null())
    run.cells.back().profile = profile_of((*with_kernels)["summary"]);
  // Every trial has a wall time, whichever collectors ran.
  const auto wall = run.metric_id({wall_time_metric, "ms", "lower", MetricRole::wall_time});
  run.metrics[wall].role = MetricRole::wall_time;
  run.wall_time_was_collected |= trial.metric(wall).has_value();
  if (trial.launched && !trial.metric(wall)) trial.metrics.emplace_back(wall, trial.wall_seconds * 1000);

  for (const auto& note : ours["notes"].items()) count_note(run.cells.back(), note.text());
  add_inputs(run, ours["inputs"]);
  add_recordings(run, index, ours, paths.artifact_root);
  run.cells.back().trials.push_back(std::move(trial));
}

// Stored trials beyond the number that the recipe now asks for.
struct SurplusTrials {
  std::size_t trials = 0;
  std::int64_t highest_index = 0;

  std::string warning(const Recipe& recipe) const {
    return text_of(
        "the reports leave out {} from an earlier run, because the sweep now asks for {} a cell. To include them, run "
        "it with {} {}.",
        count_of(trials, "stored trial"), recipe.max_trials(), recipe.stop_after ? "--max-trials" : "--trials",
        highest_index + 1);
  }
};

void load_cell(Run& run, const std::string& real_folder, const Cell& cell, const Value& listed,
               SurplusTrials& surplus) {
  const auto folder = path_join(real_folder, cell.name);
  run.cells.push_back(
      {.cell = cell, .folder = cell.name, .effect = listed["effect"].text(), .resumed = listed["resumed"].boolean()});
  if (!is_real_folder(folder) || !path_exists(path_join(folder, cell_file_name))) return;
  try {
    const auto error = read_json_file(path_join(folder, cell_file_name))["error"];
    if (error.is_text()) run.cells.back().error = error.text();
  } catch (const Error& error) {
    run.warnings.emplace_back(error.what());
  }

  std::vector<std::int64_t> indexes;
  const auto records = path_join(folder, records_folder_name);
  for (const auto& name : is_real_folder(records) ? list_folder(records) : Strings()) {
    const auto index = index_of_record(name);
    if (index && *index >= 0) indexes.push_back(*index);
  }
  std::ranges::sort(indexes);
  for (; !indexes.empty() && indexes.back() >= run.recipe.max_trials(); indexes.pop_back()) {
    ++surplus.trials;
    surplus.highest_index = std::max(surplus.highest_index, indexes.back());
  }
  run.cells.back().trials.reserve(indexes.size());
  std::int64_t events = 0;
  for (const auto index : indexes) {
    const auto& stop = run.recipe.stop_after;
    if (stop && events >= stop->events) break;
    try {
      load_trial(run, TrialPaths(folder, index), index);
      if (stop && run.cells.back().trials.back().verdict == stop->event_verdict) ++events;
    } catch (const Error& error) {
      run.warnings.push_back(
          text_of("a damaged trial is left out, and running the sweep again will redo it: {}", error.what()));
    }
  }
}

void note_missing_trials(Run& run) {
  std::int64_t stored = 0;
  std::int64_t missing = 0;
  const auto& stop = run.recipe.stop_after;
  for (auto& cell : run.cells) {
    const bool has_ended = cell.error || (stop && std::ranges::count(cell.trials, stop->event_verdict,
                                                                     &StoredTrial::verdict) >= stop->events);
    cell.missing_trials = has_ended ? 0 : run.recipe.max_trials() - std::ssize(cell.trials);
    stored += std::ssize(cell.trials);
    missing += cell.missing_trials;
  }
  if (missing == 0) return;
  run.warnings.insert(run.warnings.begin(),
                      text_of("incomplete: {} of {}{} trials have run. Run the sweep again to resume it.", stored,
                              stop ? "up to " : "", stored + missing));
}

}  // namespace

std::optional<double> StoredTrial::metric(std::uint32_t id) const {
  const auto found = std::ranges::find(metrics, id, &std::pair<std::uint32_t, double>::first);
  return found != metrics.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::uint32_t> Run::find_metric(std::string_view name) const {
  const auto found = std::ranges::find(metrics, name, &MetricInfo::name);
  return found != metrics.end() ? std::optional(static_cast<std::uint32_t>(found - metrics.begin())) : std::nullopt;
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

void Run::add_figures(StoredTrial& trial, const Metrics& figures, const Value& summary) {
  for (const auto& [name, info] : figures.info.members()) {
    const auto& value = figures.values[name];
    if (value.is_number()) trial.metrics.emplace_back(metric_id(metric_info_from_value(name, info)), value.number());
  }
  timed_under_counters |= summary["timed_under_counters"].boolean();
  for (const auto& kernel : summary["kernels"].items()) {
    for (const auto& [name, figure] : kernel["metrics"].members()) {
      const auto& described = summary["metrics"][name];
      const auto id = metric_id({name, described["unit"].text(), described["better"].text(), MetricRole::counter});
      if (!figure["impossible"].boolean())
        trial.kernel_figures.push_back({kernel_id(kernel["name"].text()), id, figure["value"].number()});
    }
  }
  // With some launches untimed, every total would be too low.
  if (summary["untimed_dispatches"].integer() > 0 || summary["gpu_time_ns"].is_null()) return;
  for (const auto& kernel : summary["kernels"].items()) {
    trial.kernels.push_back(
        {kernel_id(kernel["name"].text()), kernel["calls"].maybe_number().value_or(NAN), kernel["total_ns"].number()});
  }
  std::ranges::sort(trial.kernels, {}, &KernelSample::kernel);
}

bool is_run_directory(const std::string& folder) {
  return is_regular_file(path_join(folder, manifest_name)) && path_exists(path_join(folder, resolved_recipe_name));
}

Value read_manifest(const std::string& folder) {
  if (!is_regular_file(path_join(folder, manifest_name))) {
    if (!is_folder(folder)) fail("{} is not a folder", folder);
    Strings below;
    for (const auto& name : list_folder(folder)) {
      if (is_run_directory(path_join(folder, name))) below.push_back(path_join(folder, name));
    }
    fail("{} is not a run directory of this aorta: it has no {}.{}", folder, manifest_name,
         below.empty() ? "" : " Runs below it: " + join(below, ", "));
  }
  auto manifest = read_json_file(path_join(folder, manifest_name));
  if (manifest["format_version"].integer() > run_format_version) {
    fail("{} was written by aorta {} in format {}, and this aorta reads up to format {}. Use a newer aorta.", folder,
         manifest["aorta_version"].text(), manifest["format_version"].integer(), run_format_version);
  }
  if (manifest["cells"].items().empty()) fail("{} lists no cells, so it is damaged", path_join(folder, manifest_name));
  return manifest;
}

Node stored_recipe(const Value& manifest) {
  auto root = Node::from_value(manifest["recipe"], manifest_name);
  assign_paths(root);
  return root;
}

Run load_run(const std::string& folder, Value manifest, const Node& recipe) {
  Run run;
  run.folder = folder;
  run.manifest = std::move(manifest);
  run.recipe = read_recipe(recipe);
  run.rounds_are_paired = run.recipe.interleaved && !run.manifest["rounds_broken"].boolean();
  run.warnings = run.manifest["warnings"].texts();
  try {
    if (path_exists(path_join(folder, snapshot_name)))
      run.environment = read_json_file(path_join(folder, snapshot_name));
  } catch (const Error& error) {
    run.warnings.emplace_back(error.what());
  }
  const auto real_folder = real_path(folder);
  std::vector<Cell> cells;
  SurplusTrials surplus;
  for (const auto& listed : run.manifest["cells"].items())
    load_cell(run, real_folder, cells.emplace_back(cell_from_value(listed)), listed, surplus);
  if (surplus.trials > 0) run.warnings.push_back(surplus.warning(run.recipe));
  note_missing_trials(run);
  run.baseline = baseline_index(cells, recipe);
  assign_baselines(run);
  return run;
}

Run load_run(const std::string& folder) {
  const auto manifest = read_manifest(folder);
  return load_run(folder, manifest, stored_recipe(manifest));
}

void assign_baselines(Run& run) {
  // With equal_params, each set of parameters has its own baseline: the cell most like the run's.
  std::unordered_map<std::string, std::size_t> baselines;
  const auto group = [&](std::size_t index) {
    return run.recipe.judging.equal_params ? describe_variables(run.cells[index].cell.params) : "";
  };
  const auto likeness = [&](std::size_t index) {
    const auto& cell = run.cells[index].cell;
    const auto& base = run.cells[run.baseline].cell;
    return std::ranges::count_if(cell.env, [&](const Variable& variable) { return contains(base.env, variable); }) +
           (cell.mitigations == base.mitigations ? 1000 : 0) + (index == run.baseline ? 1 : 0);
  };
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    auto& best = baselines.try_emplace(group(index), index).first->second;
    if (likeness(index) > likeness(best)) best = index;
  }
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto baseline = baselines.at(group(index));
    run.cells[index].baseline = baseline != index ? std::optional(baseline) : std::nullopt;
  }
}

}  // namespace aorta
