#include "core/store/load.hpp"

#include "core/model/steps.hpp"
#include "core/recipe/cells.hpp"
#include "core/store/cell_file.hpp"
#include "core/store/pairing.hpp"
#include "core/store/trial_files.hpp"
#include "core/store/windows.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

void count_note(std::vector<CellNote>& notes, const std::string& note) {
  constexpr std::size_t most_notes = 20;
  const auto known = std::ranges::find(notes, note, &CellNote::text);
  if (known != notes.end()) {
    ++known->trials;
  } else if (notes.size() < most_notes) {
    notes.push_back({note, 1});
  }
}

void add_notes(StoredCell& cell, const TrialResult& trial, const TrialPaths& paths) {
  Strings doubts;
  for (const auto& note : trial.notes) {
    count_note(cell.notes, note);
    if (trial.passed() && !contains(trial.asides, note))
      append_unique(doubts, replace_all(note, paths.artifact_root + "/", ""));
  }
  for (const auto& doubt : doubts) count_note(cell.doubts, doubt);
}

// Each trial of a cell must take its kernels from the same collector, or their names would not match.
const Summary& summary_with_kernels(StoredCell& cell, const TrialResult& trial) {
  static const Summary none;
  const Summary* chosen = &none;
  for (const auto& collection : trial.collections) {
    if (trial.lacks_ranks() || collection.summary.kernels.empty()) continue;
    append_unique(cell.kernel_collectors, collection.collector);
    if (collection.collector == cell.kernel_collectors.front()) chosen = &collection.summary;
  }
  return *chosen;
}

Recording recording_of(const Run& run, const TrialResult& trial, const Collection& collection,
                       const TrialPaths& paths) {
  const CollectorInput whole{{.options = collection.options},
                             collection.collector,
                             path_join(paths.artifact_root, folder_name(collection.folder))};
  Recording recording{.reading = run.recipe.reading, .kernel_patterns = run.manifest.kernel_patterns};
  for (const auto& rank : collection.summary.ranks) {
    if (!trial.ranks) break;  // not launched by aorta, so there are no folders by rank
    auto& input = recording.inputs.emplace_back(whole);
    input.folder = path_join(whole.folder, rank_folder_name(rank.rank));
    input.rank = rank.rank;
    input.host = rank.host;
  }
  if (recording.inputs.empty()) recording.inputs.push_back(whole);
  return recording;
}

// Only what the profilers recorded counts in a trial that runs beside bare ones.
void set_profiled_metrics_aside(const Run& run, StoredTrial& trial) {
  const auto others = std::ranges::stable_partition(
      trial.metrics, [&](const auto& figure) { return follows_from_kernels(run.metrics[figure.first]); });
  trial.profiled_metrics.emplace(others.begin(), others.end());
  trial.metrics.erase(others.begin(), others.end());
  trial.warmup_steps.reset();
}

void add_inputs(Run& run, const NamedFiles& inputs) {
  for (const auto& [name, digest] : inputs) {
    if (!digest) {
      run.written_files.insert(name);
      continue;
    }
    auto& latest = entry_named(run.cells.back().inputs, name);
    if (!latest.empty() && latest != *digest)
      run.add_caution(CautionKind::changed,
                      text_of("'{}' changed during the sweep, so its trials did not all run alike", name));
    latest = *digest;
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

void add_stored_trial(Run& run, const TrialResult& read, const TrialPaths& paths) {
  auto& cell = run.cells.back();
  const auto& found = read.findings;
  StoredTrial trial{.index = read.index,
                    .verdict = read.verdict(),
                    .status = read.status(),
                    .launched = read.launched(),
                    .profiled = read.profiled,
                    .timed_out = read.ending.timed_out,
                    .lost_records = std::ranges::any_of(
                        read.collections, [](const Collection& each) { return each.summary.lost_records; }),
                    .warmup_steps = read.warmup_steps,
                    .started_at_us = read.started_at_us,
                    .wall_seconds = read.ending.wall_seconds(),
                    .place = place_id(cell, read.placement),
                    .missing_ranks = or_none(read.ranks).missing,
                    .failures = found.failures,
                    .errors = found.errors,
                    .warnings = found.warnings,
                    .evidence = found.evidence};
  if (!read.setup_error) trial.exit_code = read.ending.exit_code;

  if (read.sitting) note_sitting(*read.sitting, read.placement, trial);
  const auto& summary = summary_with_kernels(cell, read);
  run.add_figures(trial, read.metrics, summary);
  if (trial.is_sample() && !trial.lost_records) cell.ranks.add(summary);
  if (trial.is_sample() && !cell.profile) cell.profile = summary.whole_profile();

  // Every trial has a wall time, whichever collectors ran.
  const auto wall = run.metric_id({wall_time_metric, "ms", Direction::lower, MetricRole::wall_time});
  run.metrics[wall].role = MetricRole::wall_time;
  run.wall_time_was_collected |= trial.metric(wall).has_value();
  if (trial.launched && !trial.metric(wall)) trial.metrics.emplace_back(wall, trial.wall_seconds * 1000);

  add_notes(cell, read, paths);
  add_inputs(run, read.inputs);
  if (trial.index < run.recipe.profile_trials) set_profiled_metrics_aside(run, trial);
  if (trial.is_sample()) cell.keep_other_records(summary);
  for (const auto& collection : read.collections) {
    if (!collection.folder.empty())
      run.recordings.push_back({run.cells.size() - 1, trial.index, recording_of(run, read, collection, paths)});
  }
  cell.trials.push_back(std::move(trial));
}

// Stored trials beyond the number that the recipe now asks for.
struct SurplusTrials {
  std::size_t trials = 0;
  std::int64_t highest_index = 0;

  std::string warning(const Recipe& recipe) const {
    return text_of(
        "the reports leave out {} from an earlier run, because the sweep now asks for {} a cell. To include them, run "
        "it with {} {}.",
        count_of(trials, "stored trial"), recipe.max_trials() - recipe.profile_trials,
        recipe.stop_after ? "--max-trials" : "--trials", highest_index + 1 - recipe.profile_trials);
  }
};

std::vector<std::int64_t> stored_indexes(const std::string& cell_folder, std::int64_t limit, SurplusTrials& surplus) {
  std::vector<std::int64_t> indexes;
  const auto records = path_join(cell_folder, records_folder_name);
  for (const auto& name : is_real_folder(records) ? list_folder(records) : Strings()) {
    const auto index = index_of_record(name).value_or(-1);
    if (index >= 0 && index < limit) indexes.push_back(index);
    if (index < limit) continue;
    ++surplus.trials;
    surplus.highest_index = std::max(surplus.highest_index, index);
  }
  std::ranges::sort(indexes);
  return indexes;
}

CellHistory load_trials(Run& run, const Policy& policy, const Reread& reread, SurplusTrials& surplus) {
  auto& cell = run.cells.back();
  CellHistory history;
  if (!is_real_folder(cell.real_folder) || !has_cell_file(cell.real_folder)) return history;
  try {
    auto file = read_cell_file(cell.real_folder).value_or(CellFile());
    cell.error = std::move(file.error);
    cell.stack = std::move(file.stack);
  } catch (const Error& error) {
    run.warnings.emplace_back(error.what());
  }
  const auto indexes = stored_indexes(cell.real_folder, run.recipe.max_trials(), surplus);
  cell.trials.reserve(indexes.size());
  std::vector<double> steps;
  for (const auto index : indexes) {
    if (index >= policy.trials_wanted(history)) break;
    try {
      const TrialPaths paths(cell.real_folder, index);
      auto trial = read_trial(paths);
      if (!trial.sitting) add_steady_step_time(trial);  // aorta 1.0.0 stored only the steps
      for (auto& collection : trial.collections) {
        if (reread && !collection.folder.empty())
          reread(recording_of(run, trial, collection, paths), collection, trial);
      }
      add_stored_trial(run, trial, paths);
      history.add(index, trial.verdict());
      if (index < run.recipe.profile_trials) continue;
      const auto& own_steps = trial.findings.step_times_ms;
      if (steps.empty()) steps.reserve(own_steps.size() * indexes.size());
      steps.insert(steps.end(), own_steps.begin(), own_steps.end());
    } catch (const Error& error) {
      run.add_caution(
          CautionKind::incomplete,
          text_of("a damaged trial is left out, and running the sweep again will redo it: {}", error.what()));
    }
  }
  if (!steps.empty()) cell.printed_steps = step_statistics(std::move(steps));
  run.prefer_whole_recordings(cell);
  if (cell.error) history.stage = CellHistory::Stage::broken;
  return history;
}

void note_missing_trials(Run& run, bool may_stop_early) {
  std::int64_t stored = 0;
  std::int64_t missing = 0;
  for (const auto& cell : run.cells) {
    stored += std::ssize(cell.trials);
    missing += cell.missing_trials;
  }
  if (missing == 0) return;
  const auto text = text_of("incomplete: {} of {}{} trials have run. Run the sweep again to resume it.", stored,
                            may_stop_early ? "up to " : "", stored + missing);
  run.warnings.insert(run.warnings.begin(), text);
  run.cautions.insert(run.cautions.begin(), {CautionKind::incomplete, text});
}

}  // namespace

Run load_run(const std::string& folder, Manifest manifest, const Node& recipe, const Policy& policy,
             const Reread& reread) {
  Run run;
  run.folder = folder;
  run.manifest = std::move(manifest);
  run.recipe = read_recipe(recipe);

  run.warnings = run.manifest.warnings;
  for (const auto& text : run.manifest.lasting_warnings) run.add_caution(CautionKind::changed, text);
  if (run.manifest.stale) run.add_caution(CautionKind::changed, *run.manifest.stale);
  try {
    if (path_exists(path_join(folder, snapshot_name)))
      run.environment = read_json_file(path_join(folder, snapshot_name));
  } catch (const Error& error) {
    run.warnings.emplace_back(error.what());
  }

  const auto real_folder = real_path(folder);
  SurplusTrials surplus;
  for (const auto& listed : run.manifest.cells) {
    run.cells.push_back({listed, listed.name, path_join(real_folder, listed.name)});
    const auto history = load_trials(run, policy, reread, surplus);
    run.cells.back().trials_wanted = policy.trials_wanted(history);
    run.cells.back().missing_trials = policy.trials_left(history);
  }
  infer_sittings(run);
  if (surplus.trials > 0) run.add_caution(CautionKind::incomplete, surplus.warning(run.recipe));
  note_missing_trials(run, policy.stopping_verdict().has_value());
  run.baseline = baseline_index({run.manifest.cells.begin(), run.manifest.cells.end()}, recipe);
  run.assign_baselines();
  settle_windows(run);
  return run;
}

void for_each_printed_step(const StoredCell& cell, const std::function<void(const double&)>& visit) {
  for (const auto& trial : cell.trials) {
    if (trial.profiled_metrics) continue;
    try {
      std::ranges::for_each(read_trial(TrialPaths(cell.real_folder, trial.index)).findings.step_times_ms, visit);
    } catch (const SystemError& error) {
      if (error.code() != ENOENT) throw;  // a sweep that is still running is doing this trial again
    }
  }
}

}  // namespace aorta
