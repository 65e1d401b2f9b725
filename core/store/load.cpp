#include "core/store/load.hpp"

#include "core/model/steps.hpp"
#include "core/recipe/cells.hpp"
#include "core/store/cell_file.hpp"
#include "core/store/pairing.hpp"
#include "core/store/screening.hpp"
#include "core/store/trial_files.hpp"
#include "core/store/windows.hpp"
#include "core/store/yardsticks.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/parallel.hpp"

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
                             path_join(paths.artifact_root, folder_name(collection.folder)),
                             {},
                             {},
                             {},
                             {},
                             trial.spans};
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

void add_inputs(Run& run, StoredCell& cell, const NamedFiles& inputs) {
  for (const auto& [name, digest] : inputs) {
    if (!digest) {
      run.written_files.insert(name);
      continue;
    }
    auto& latest = entry_named(cell.inputs, name);
    if (!latest.empty() && latest != *digest) run.add_caution(cautions::InputChanged{name});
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

void add_stored_trial(Run& run, std::size_t place, const TrialResult& read, const TrialPaths& paths) {
  auto& cell = run.cells[place];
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
                    .not_finite = found.not_finite,
                    .evidence = found.evidence};
  trial.started_ahead = or_none(read.sitting).started_ahead;
  trial.step_definition = found.step_definition;
  if (trial.is_sample()) trial.outputs = found.outputs;
  if (run.recipe.steps > 0) {
    // Warm-ups differ in length, and steps that give a rate are not listed.
    const auto steps =
        found.step_times_ms.empty() ? or_none(found.step_definition).steps_run : found.step_times_ms.size();
    trial.printed_steps =
        static_cast<std::uint32_t>(std::min<std::size_t>(steps, static_cast<std::size_t>(run.recipe.steps)));
  } else if (run.recipe.step_time_regex || or_none(found.step_definition).is_clock()) {
    trial.printed_steps = static_cast<std::uint32_t>(found.step_times_ms.size());
  }
  if (contains(trial.not_finite, step_time_metric)) trial.not_finite.emplace_back(steady_step_time_metric);
  if (!read.setup_error) trial.exit_code = read.ending.exit_code;

  if (read.sitting) note_sitting(*read.sitting, read.placement, trial);
  const auto& summary = summary_with_kernels(cell, read);
  run.add_figures(trial, read.metrics, summary);
  // A job on the CPU is explained without any kernel.
  for (const auto& each : read.collections) {
    if (!trial.diagnosis && each.summary.diagnosis)
      trial.diagnosis = std::make_shared<Diagnosis>(*each.summary.diagnosis);
  }
  if (trial.is_sample() && !trial.lost_records) cell.ranks.add(summary);
  if (trial.is_sample() && !cell.profile) cell.profile = summary.whole_profile();

  // Every trial has a wall time, whichever collectors ran.
  const auto wall = run.metric_id({wall_time_metric, "ms", Direction::lower, MetricRole::wall_time});
  run.metrics[wall].role = MetricRole::wall_time;
  run.wall_time_was_collected |= trial.metric(wall).has_value();
  if (trial.launched && !trial.metric(wall) && !trial.started_ahead) trial.add_metric(wall, trial.wall_seconds * 1000);

  add_notes(cell, read, paths);
  add_inputs(run, cell, read.inputs);
  if (trial.index < run.recipe.profile_trials) set_profiled_metrics_aside(run, trial);
  if (trial.is_sample()) cell.keep_other_records(summary);
  if (trial.is_sample() && trial.is_judged() && !cell.sampled && !read.sampled.series.empty())
    cell.sampled = read.sampled;
  for (const auto& collection : read.collections) {
    if (!collection.folder.empty())
      run.recordings.push_back({place, trial.index, recording_of(run, read, collection, paths)});
  }
  cell.trials.push_back(std::move(trial));
}

// Gives a cell's records in order. Where there are very many, and so small ones, it reads a batch at a time.
class TrialRecords {
 public:
  TrialRecords(std::string folder, std::span<const std::int64_t> indexes)
      : folder_(std::move(folder)), indexes_(indexes) {}

  TrialResult next() {
    constexpr std::size_t least_to_batch = 2000;
    constexpr std::size_t batch_size = 512;
    const auto at = taken_++;
    if (indexes_.size() < least_to_batch) return read(at);
    if (at % batch_size == 0) {
      batch_.assign(std::min(batch_size, indexes_.size() - at), std::nullopt);
      read_in_parallel(batch_.size(), [&](std::size_t offset) {
        try {
          batch_[offset] = read(at + offset);
        } catch (const Error&) {
          batch_[offset].reset();  // it is read again in its turn, and throws then
        }
      });
    }
    auto& ready = batch_[at % batch_size];
    return ready ? std::move(*ready) : read(at);
  }

 private:
  TrialResult read(std::size_t at) const { return read_trial(TrialPaths(folder_, indexes_[at])); }

  std::string folder_;
  std::span<const std::int64_t> indexes_;
  std::size_t taken_ = 0;
  std::vector<std::optional<TrialResult>> batch_;
};

void note_missing_trials(Run& run, bool may_stop_early) {
  std::int64_t stored = 0;
  std::int64_t missing = 0;
  for (const auto& cell : run.cells) {
    stored += std::ssize(cell.trials);
    missing += cell.missing_trials;
  }
  if (missing == 0 && !run.is_unfinished()) return;
  const auto planned = run.is_unfinished() ? std::nullopt : std::optional(stored + missing);
  run.cautions.insert(run.cautions.begin(), {cautions::Incomplete{stored, planned, may_stop_early}});
}

}  // namespace

bool has_other_figures(const Manifest& manifest, const Node& recipe) {
  return manifest.figures_changed || std::ranges::any_of(figure_keys, [&](const char* key) {
           const auto* node = recipe.find(key);
           return (node != nullptr ? node->to_value() : Value()) != manifest.recipe[key];
         });
}

RunReader::RunReader(const std::string& folder, Manifest manifest, const Node& recipe, const Policy& policy,
                     RereadFigures reread_figures, Reread reread)
    : recipe_(recipe),
      policy_(policy),
      reread_figures_(has_other_figures(manifest, recipe) ? std::move(reread_figures) : nullptr),
      reread_(std::move(reread)),
      real_folder_(real_path(folder)) {
  run_.folder = folder;
  run_.recipe = read_recipe(recipe);
  run_.warnings = manifest.warnings;
  for (const auto& text : manifest.lasting_warnings) run_.add_caution(cautions::Recorded{CautionKind::changed, text});
  if (manifest.stale) run_.add_caution(cautions::Recorded{CautionKind::changed, *manifest.stale});
  try {
    if (path_exists(path_join(folder, snapshot_name)))
      run_.environment = read_json_file(path_join(folder, snapshot_name));
  } catch (const Error& error) {
    run_.warnings.emplace_back(error.what());
  }
  catch_up(std::move(manifest));
}

void RunReader::catch_up(Manifest manifest) {
  run_.manifest = std::move(manifest);
  for (std::size_t place = 0; const auto& listed : run_.manifest.cells) {
    const bool is_new = place == run_.cells.size();
    auto& cell = is_new ? run_.cells.emplace_back(StoredCell{{}, listed.name, path_join(real_folder_, listed.name)})
                        : run_.cells[place];
    const bool may_have_more = is_new || cell.missing_trials > 0 || cell.cell.rounds != listed.rounds;
    cell.cell = listed;
    if (may_have_more) {
      const auto history = read_trials(place);
      cell.trials_wanted = policy_.trials_wanted(history);
      cell.missing_trials = policy_.trials_left(history);
    }
    ++place;
  }
}

std::vector<std::int64_t> RunReader::unread_indexes(const StoredCell& cell) {
  const auto limit = run_.recipe.steering.is_on() ? INT64_MAX : run_.recipe.max_trials();
  std::vector<std::int64_t> indexes;
  const auto records = path_join(cell.real_folder, records_folder_name);
  for (const auto& name : is_real_folder(records) ? list_folder(records) : Strings()) {
    const auto index = index_of_record(name).value_or(-1);
    if (index >= 0 && index < limit && !std::ranges::binary_search(cell.trials, index, {}, &StoredTrial::index))
      indexes.push_back(index);
    if (index < limit) continue;
    ++surplus_trials_;
    highest_surplus_ = std::max(highest_surplus_, index);
  }
  std::ranges::sort(indexes);
  return indexes;
}

CellHistory RunReader::read_trials(std::size_t place) {
  auto& cell = run_.cells[place];
  const bool is_steered = run_.recipe.steering.is_on();
  CellHistory history;
  if (is_steered) history.assigned = cell.cell.rounds;
  if (!is_real_folder(cell.real_folder) || !has_cell_file(cell.real_folder)) return history;
  try {
    auto file = read_cell_file(cell.real_folder).value_or(CellFile());
    cell.error = std::move(file.error);
    cell.stack = std::move(file.stack);
  } catch (const Error& error) {
    run_.warnings.emplace_back(error.what());
  }
  for (const auto& trial : cell.trials) history.add(trial.index, trial.verdict);
  const auto indexes = unread_indexes(cell);
  if (cell.trials.empty()) cell.trials.reserve(indexes.size());
  const auto first_judged =
      cell.cell.is_finalist ? run_.manifest.steering.finals_from.value_or(0) : run_.recipe.profile_trials;
  std::vector<double> steps;
  TrialRecords records(cell.real_folder, indexes);
  for (const auto index : indexes) {
    if (!is_steered && index >= policy_.trials_wanted(history)) break;
    try {
      const TrialPaths paths(cell.real_folder, index);
      auto trial = records.next();
      if (!trial.sitting) add_steady_step_time(trial);  // aorta 1.0.0 stored only the steps
      if (reread_figures_ && !reread_figures_(run_.recipe, paths, trial)) run_.add_caution(cautions::LogsMissing());
      for (auto& collection : trial.collections) {
        if (reread_ && !collection.folder.empty())
          reread_(recording_of(run_, trial, collection, paths), collection, trial);
      }
      add_stored_trial(run_, place, trial, paths);
      history.add(index, trial.verdict());
      if (index < first_judged) continue;
      const auto& own_steps = trial.findings.step_times_ms;
      if (steps.empty()) steps.reserve(own_steps.size() * indexes.size());
      steps.insert(steps.end(), own_steps.begin(), own_steps.end());
    } catch (const Error& error) {
      run_.add_caution(cautions::DamagedTrial{error.what(), !is_steered});
    }
  }
  if (is_steered) std::ranges::sort(cell.trials, {}, &StoredTrial::index);
  if (reread_figures_) cell.steps_read_again = steps;
  if (!steps.empty()) cell.printed_steps = step_statistics(std::move(steps));
  run_.prefer_whole_recordings(cell);
  if (cell.error) history.stage = CellHistory::Stage::broken;
  return history;
}

Run RunReader::completed(Run run) const {
  const auto& recipe = run.recipe;
  infer_sittings(run);
  if (surplus_trials_ > 0) {
    run.add_caution(cautions::SurplusTrials{surplus_trials_, recipe.max_trials() - recipe.profile_trials,
                                            highest_surplus_ + 1 - recipe.profile_trials,
                                            recipe.stop_after.has_value()});
  }
  note_missing_trials(run, policy_.stopping_verdict().has_value());
  const auto choose_baselines = [&] {
    std::vector<Cell> cells;
    for (const auto& cell : run.cells) cells.push_back(cell.cell);
    run.baseline = baseline_index(cells, recipe_);
    run.assign_baselines();
  };
  choose_baselines();
  settle_windows(run);
  settle_yardsticks(run);
  if (!recipe.steering.chooses_cells()) return run;
  recipe.steering.search ? set_screening_aside(run) : set_steps_aside(run);
  choose_baselines();
  return run;
}

void for_each_printed_step(const StoredCell& cell, const std::function<void(const double&)>& visit) {
  if (cell.steps_read_again) return void(std::ranges::for_each(*cell.steps_read_again, visit));
  for (const auto& trial : cell.trials) {
    if (!trial.is_judged()) continue;
    try {
      std::ranges::for_each(read_trial(TrialPaths(cell.real_folder, trial.index)).findings.step_times_ms, visit);
    } catch (const SystemError& error) {
      if (error.code() != ENOENT) throw;  // a sweep that is still running is doing this trial again
    }
  }
}

}  // namespace aorta
