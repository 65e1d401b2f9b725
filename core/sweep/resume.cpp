#include "core/sweep/resume.hpp"

#include "core/recipe/document.hpp"
#include "core/store/layout.hpp"
#include "core/store/run.hpp"
#include "core/store/snapshot.hpp"
#include "core/store/trial_files.hpp"
#include "core/sweep/identity.hpp"
#include "support/console.hpp"
#include "support/digest.hpp"
#include "support/file_version.hpp"
#include "support/install.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

void refuse_changes(const Cell& cell, const Value& before, const Value& after) {
  auto changes = describe_changes(before, after);
  if (changes.empty()) return;
  if (changes.size() > 5) changes.resize(5);
  throw RunChanged{text_of("in cell {}, {}", cell.name, join(changes, "; "))};
}

// Trials from another machine are still the same experiment, but the user should know.
void note_other_machine(const Value& before, const Value& now, Strings& warnings) {
  Strings changes;
  for (const char* key : {"host", "gpus", "rocm", "cuda"}) {
    for (auto& change : describe_changes(Value::Object{{key, before[key]}}, Value::Object{{key, now[key]}}))
      changes.push_back(std::move(change));
  }
  if (changes.empty()) return;
  const auto warning = "this run mixes trials from two environments: " + join(changes, "; ");
  show_warning(warning);
  append_unique(warnings, warning);
}

// Pairing needs the trials of a round to have run together. A cell that was added later has missed them.
bool has_late_cell(const Recipe& recipe, const std::vector<CellState>& states, const Value& earlier,
                   const RunDirectory& directory) {
  // Rounds that ran side by side were cut short at different cells, which leaves the counts uneven too.
  const bool was_serial = read_scaling(stored_recipe(earlier)).is_serial();
  const auto sat_out = [&](const CellState& state) {
    const auto stored = directory.read_cell_file(*state.cell);
    return stored.is_null() || stored["error"].is_text();
  };
  std::size_t most_done = 0;
  for (const auto& state : states) most_done = std::max(most_done, state.done.size());
  return std::ranges::any_of(states, [&](const CellState& state) {
    return state.trials_left(recipe) > 0 && state.done.size() + 1 < most_done && (was_serial || sat_out(state));
  });
}

void write_snapshot(const Value& snapshot, const RunDirectory& directory) {
  directory.write("environments/local/env.json", to_json(snapshot));
  directory.write(snapshot_name, to_json(snapshot));
}

// Nodes that are alike still differ in name, in the GPUs that a job is given, and by a little in memory.
Value without_node_details(Value snapshot) {
  snapshot.set("host", Value::Object{{"cpu", snapshot["host"]["cpu"]}});
  Strings models;
  for (const auto& gpu : snapshot["gpus"].items()) append_unique(models, describe_gpu(gpu));
  snapshot.set("gpus", models);
  return snapshot;
}

}  // namespace

void CellState::add(const Recipe& recipe, std::int64_t index, const std::string& verdict) {
  done.insert(index);
  if (recipe.stop_after && verdict == recipe.stop_after->event_verdict) events.insert(index);
}

std::int64_t CellState::trials_wanted(const Recipe& recipe) const {
  if (broken) return 0;
  if (!recipe.stop_after || std::ssize(events) < recipe.stop_after->events) return recipe.max_trials();
  return *std::next(events.begin(), recipe.stop_after->events - 1) + 1;
}

std::size_t CellState::trials_left(const Recipe& recipe) const {
  if (broken) return 0;
  const auto wanted = trials_wanted(recipe);
  const auto surplus = std::distance(done.lower_bound(wanted), done.end());
  return static_cast<std::size_t>(wanted + surplus) - done.size();
}

std::vector<CellState> read_cell_states(const SweepPlan& plan, const RunDirectory& directory) {
  auto shared = shared_identity(plan.resolved);
  // Otherwise the old ranks would skip trials that the new ones run.
  if (plan.own_rank) shared.set("world_size", plan.own_rank->size);
  if (plan.collector_builds.is_object()) shared.set("collector_builds", plan.collector_builds);
  std::vector<CellState> states;
  for (const auto& cell : plan.cells) {
    auto identity = cell_identity(cell, shared);
    auto fingerprint = sha256(to_json(identity, JsonStyle::compact));
    states.push_back({&cell, std::move(identity), std::move(fingerprint)});
  }
  if (!directory.holds_run()) return states;
  if (!path_exists(path_join(directory.real(), manifest_name)))
    throw RunChanged{"it was written by ROCm/aorta, or has lost its run.json"};

  auto manifest = read_manifest(directory.real());
  const auto stored_cells = manifest["cells"].items().size();
  bool shares_a_cell = false;
  manifest.set("cells", Value::Array());
  for (const auto& state : states) {
    manifest.member("cells").push(cell_to_value(*state.cell));
    const auto stored = directory.read_cell_file(*state.cell);
    if (stored.is_null()) continue;
    shares_a_cell = true;
    if (!stored["identity"].is_object())
      throw RunChanged{text_of("{}/{} is damaged", state.cell->name, cell_file_name)};
    refuse_changes(*state.cell, stored["identity"], state.identity);
  }
  const auto names = list_folder(directory.real());
  if (!shares_a_cell && std::ranges::any_of(names, [&](const std::string& name) {
        return path_exists(text_of("{}/{}/{}", directory.real(), name, cell_file_name));
      })) {
    throw RunChanged{text_of("it had {}, and none is in this sweep", count_of(stored_cells, "cell"))};
  }

  const auto run = load_run(directory.real(), std::move(manifest), plan.resolved);
  for (std::size_t index = 0; index < states.size(); ++index) {
    for (const auto& [name, digest] : run.cells[index].inputs.members()) {
      if (!run.written_files.contains(name)) states[index].inputs.set(name, digest);
    }
    for (const auto& trial : run.cells[index].trials) {
      if (!trial.exit_code) continue;  // its setup failed, so it never ran
      if (has_damaged_result(TrialPaths(directory.cell_folder(*states[index].cell), trial.index))) continue;
      states[index].add(plan.recipe, trial.index, trial.verdict);
    }
  }
  return states;
}

void check_programs_unchanged(const CellState& state, const Value& programs, const RunDirectory& directory) {
  const auto stored = directory.read_cell_file(*state.cell);
  if (list_folder(TrialPaths(directory.cell_folder(*state.cell), 0).records_folder).empty()) return;
  for (const auto& [name, digest] : stored["programs"].members()) {
    if (!(programs[name] == digest))
      throw RunChanged{text_of("the contents of the executable or script '{}' have changed", name)};
  }
  for (const auto& [name, digest] : state.inputs.members()) {
    // A program on PATH is not a file of that name here.
    if (programs[name].is_null() && stamp_of(name) && !content_digest(name).starts_with(digest.text()))
      throw RunChanged{text_of("the contents of '{}' have changed", name)};
  }
}

void describe_run(const SweepPlan& plan, const std::vector<CellState>& states, const Strings& kernel_patterns,
                  const RunDirectory& directory) {
  const auto earlier = directory.holds_run() ? read_manifest(directory.real()) : Value();
  const auto has_work = [&](const CellState& state) { return state.trials_left(plan.recipe) > 0; };
  const bool has_trials = std::ranges::any_of(states, [](const CellState& state) { return !state.done.empty(); });
  const auto snapshot_path = path_join(directory.real(), snapshot_name);
  const bool keeps_snapshot = has_trials && path_exists(snapshot_path);
  // The host that submits to Slurm says nothing about the nodes; see describe_node.
  const bool runs_here = !plan.recipe.scaling.on_slurm;
  const auto snapshot = runs_here ? take_snapshot() : Value();
  auto lasting_warnings = earlier["lasting_warnings"].texts();
  if (runs_here && keeps_snapshot && std::ranges::any_of(states, has_work))
    note_other_machine(read_json_file(snapshot_path), snapshot, lasting_warnings);
  auto warnings = plan.warnings;
  warnings.insert(warnings.end(), lasting_warnings.begin(), lasting_warnings.end());

  Value::Array cells;
  for (const auto& state : states) {
    cells.emplace_back(cell_to_value(*state.cell))
        .merge({{"effect", effect_digest(*state.cell)}, {"resumed", !has_work(state)}});
  }
  const auto resolved =
      "# Replays this sweep: aorta sweep run --recipe recipe.resolved.yaml, from the same working directory.\n" +
      to_yaml(plan.resolved);
  auto source = plan.recipe_source;
  source.set("resolved_sha256", sha256(resolved));
  auto reporters = earlier["reporters"];
  if (const auto* chosen = plan.resolved.find("report")) reporters.merge(chosen->to_value().members());
  const bool was_unpaired =
      earlier["rounds_broken"].boolean() || lower(earlier["recipe"]["order"].text()) == "sequential";
  directory.write(
      manifest_name,
      to_json(Value::Object{
          {"format_version", run_format_version},
          {"aorta_version", aorta_version()},
          {"run_timestamp", has_trials ? earlier["run_timestamp"] : Value(utc_time("%FT%H-%M-%S"))},
          {"recipe_source", source},
          {"recipe", plan.resolved.to_value()},
          {"reporters", reporters},
          {"kernel_patterns", kernel_patterns},
          {"rounds_broken", has_trials && (was_unpaired || has_late_cell(plan.recipe, states, earlier, directory))},
          {"warnings", warnings},
          {"lasting_warnings", lasting_warnings},
          {"cells", cells}}));
  directory.write(resolved_recipe_name, resolved);
  for (const auto& sidecar : plan.sidecars) directory.write("sidecars/" + base_name(sidecar), read_file(sidecar));
  if (keeps_snapshot) return;
  if (runs_here) write_snapshot(snapshot, directory);
  if (!runs_here) remove_tree(snapshot_path);
}

void describe_node(const Value& snapshot, const RunDirectory& directory) {
  const auto snapshot_path = path_join(directory.real(), snapshot_name);
  if (!path_exists(snapshot_path)) return write_snapshot(snapshot, directory);
  Strings found;
  note_other_machine(without_node_details(read_json_file(snapshot_path)), without_node_details(snapshot), found);
  if (found.empty()) return;
  auto manifest = read_manifest(directory.real());
  for (const char* key : {"warnings", "lasting_warnings"}) {
    if (!contains(manifest[key].texts(), found.front())) manifest.member(key).push(found.front());
  }
  directory.write(manifest_name, to_json(manifest));
}

}  // namespace aorta
