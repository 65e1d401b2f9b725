#include "core/sweep/resume.hpp"

#include <deque>

#include <map>

#include "core/recipe/document.hpp"
#include "core/store/trial_files.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/provenance/identity.hpp"
#include "core/sweep/steering_state.hpp"
#include "support/console.hpp"
#include "support/digest.hpp"
#include "support/file_version.hpp"
#include "support/install.hpp"
#include "support/json.hpp"
#include "support/parallel.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

void refuse_changes(const Cell& cell, Value before, const Value& after) {
  // Stored logs are read again for these, unless `retain` may have removed them.
  for (const char* key : figure_keys) {
    if (before["retain"].is_null()) before.set(key, after[key]);
  }
  auto changes = describe_changes(before, after);
  if (changes.empty()) return;
  if (changes.size() > 5) changes.resize(5);
  throw RunChanged{text_of("in cell {}, {}", cell.name, join(changes, "; "))};
}

Value machine_of(const Snapshot& snapshot) {
  return Value::Object{{"host", to_value(snapshot.host)},
                       {"gpus", to_value(snapshot.gpus)},
                       {"rocm", to_value(snapshot.rocm)},
                       {"cuda", to_value(snapshot.cuda)}};
}

// Nodes that are alike still differ in name, in the GPUs that a job is given, and by a little in memory.
Value kind_of_node(const Snapshot& snapshot) {
  Strings models;
  for (const auto& gpu : snapshot.gpus) append_unique(models, gpu.describe());
  auto machine = machine_of(snapshot);
  machine.merge({{"host", Value::Object{{"cpu", snapshot.host.cpu}}}, {"gpus", models}});
  return machine;
}

void add_lasting_warning(const std::string& warning, Manifest& manifest) {
  show_warning(warning);
  append_unique(manifest.warnings, warning);
  append_unique(manifest.lasting_warnings, warning);
}

// With nothing to run, the stored state stays, so that the change is seen again by the sitting that does mix trials.
void note_code(const CodeWatch& watch, bool has_work, Manifest& manifest) {
  const auto change = watch.change_since_earlier();
  if (has_work) manifest.code = watch.state();
  if (!change) return;
  if (has_work)
    return add_lasting_warning(
        text_of("this run mixes trials from before and after a change: {}. --fresh starts over.", *change), manifest);
  manifest.stale = text_of("the trials are older than a change: {}. --fresh runs them again.", *change);
}

// Trials from another machine are still the same experiment, but the user should know.
void note_other_machine(const Value& before, const Value& now, Manifest& manifest) {
  const auto changes = describe_changes(before, now);
  if (changes.empty()) return;
  add_lasting_warning("this run mixes trials from two environments: " + join(changes, "; "), manifest);
}

// A cell that was added later has missed the rounds, and Slurm's jobs need not keep those whole any more.
bool breaks_rounds(const SweepPlan& plan, const Scheduler& scheduler, const Manifest& earlier,
                   const RunDirectory& directory) {
  const auto recipe = read_recipe(stored_recipe(earlier.recipe));
  if (earlier.rounds_broken || !recipe.interleaved) return true;
  if (plan.recipe.steering.is_on()) return false;
  const auto most_done = std::ranges::max_element(scheduler.histories(), {}, &CellHistory::size)->size();
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (scheduler.trials_left(cell) == 0 || scheduler.histories()[cell].size() + 1 >= most_done) continue;
    // Rounds that ran side by side were cut short at different cells, which leaves the counts uneven too.
    const auto stored = directory.cell_file(plan.cells[cell]);
    if (recipe.scaling.is_serial() || !stored || stored->error) return true;
  }
  return false;
}

// Returns the stored manifest, with the cells of this sweep.
Manifest check_same_sweep(const std::vector<CellState>& states, const RunDirectory& directory) {
  if (!path_exists(path_join(directory.real(), manifest_name)))
    throw RunChanged{"it was written by ROCm/aorta, or has lost its run.json"};
  auto manifest = read_manifest(directory.real());
  std::map<std::string, RoundSpan> rounds;
  for (const auto& cell : std::exchange(manifest.cells, {})) rounds[cell.name] = cell.rounds;
  const auto stored_cells = rounds.size();
  bool shares_a_cell = false;
  for (const auto& state : states) {
    manifest.cells.emplace_back(ListedCell{*state.cell}).rounds = rounds[state.cell->name];
    const auto stored = directory.cell_file(*state.cell);
    if (!stored) continue;
    shares_a_cell = true;
    if (!stored->identity.is_object()) throw RunChanged{text_of("{}/{} is damaged", state.cell->name, cell_file_name)};
    refuse_changes(*state.cell, stored->identity, state.identity);
  }
  const auto is_cell = [&](const std::string& name) { return has_cell_file(path_join(directory.real(), name)); };
  if (!shares_a_cell && std::ranges::any_of(list_folder(directory.real()), is_cell))
    throw RunChanged{text_of("it had {}, and none is in this sweep", count_of(stored_cells, "cell"))};
  return manifest;
}

}  // namespace

CellState state_of(const Cell& cell, const Value& shared) {
  auto identity = cell_identity(cell, shared);
  auto fingerprint = sha256(to_json(identity, JsonStyle::compact));
  return {&cell, std::move(identity), std::move(fingerprint)};
}

SweepSoFar read_sweep_so_far(const SweepPlan& plan, const RunDirectory& directory) {
  auto shared = shared_identity(plan.resolved);
  // Otherwise the old ranks would skip trials that the new ones run.
  if (plan.own_rank) shared.set("world_size", plan.own_rank->size);
  if (plan.collector_builds.is_object()) shared.set("collector_builds", plan.collector_builds);
  SweepSoFar sweep{.histories = std::vector<CellHistory>(plan.cells.size()), .shared = shared};
  for (const auto& cell : plan.cells) sweep.cells.push_back(state_of(cell, shared));
  if (!directory.holds_run()) return sweep;

  const auto policy = policy_of(plan.recipe);
  const RunReader reader(directory.real(), check_same_sweep(sweep.cells, directory), plan.resolved, *policy);
  const auto& run = reader.as_stored();
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    // To a search or a bisection, a cell that does not build is an answer, unless it is one of the latter's ends.
    const bool tries_again = !plan.recipe.steering.chooses_cells() || (plan.recipe.steering.bisect && index < 2);
    const auto& stored = run.cells[index];
    for (const auto& input : stored.inputs) {
      if (!run.written_files.contains(input.name)) sweep.cells[index].inputs.push_back(input);
    }
    if (plan.recipe.steering.is_on()) sweep.histories[index].assigned = stored.cell.rounds;
    if (stored.error && !tries_again) sweep.histories[index].stage = CellHistory::Stage::broken;
    std::deque<bool> counts(stored.trials.size());
    read_in_parallel(counts.size(), [&](std::size_t at) {
      const auto& trial = stored.trials[at];
      // With no exit code its setup failed, so it never ran.
      counts[at] = trial.exit_code ? !has_damaged_result(TrialPaths(stored.real_folder, trial.index)) : !tries_again;
    });
    for (std::size_t at = 0; at < counts.size(); ++at) {
      if (counts[at]) sweep.histories[index].add(stored.trials[at].index, stored.trials[at].verdict);
    }
  }
  return sweep;
}

void check_programs_unchanged(const CellState& state, const Digests& programs, const RunDirectory& directory) {
  if (list_folder(TrialPaths(directory.cell_folder(*state.cell), 0).records_folder).empty()) return;
  const auto stored = directory.cell_file(*state.cell);
  for (const auto& [name, digest] : or_none(or_none(stored).programs)) {
    if (value_named(programs, name) != digest)
      throw RunChanged{text_of("the contents of the executable or script '{}' have changed", name)};
  }
  for (const auto& [name, digest] : state.inputs) {
    // A program on PATH is not a file of that name here.
    if (find_named(programs, name) == nullptr && stamp_of(name) && !content_digest(name).starts_with(digest))
      throw RunChanged{text_of("the contents of '{}' have changed", name)};
  }
}

CodeWatch describe_run(const SweepPlan& plan, const Scheduler& scheduler, const Strings& kernel_patterns,
                       const RunDirectory& directory) {
  const auto earlier = directory.holds_run() ? read_manifest(directory.real()) : Manifest();
  const bool has_trials =
      std::ranges::any_of(scheduler.histories(), [](const CellHistory& cell) { return cell.size() > 0; });
  const auto resolved =
      "# Replays this sweep: aorta sweep run --recipe recipe.resolved.yaml, from the same working directory.\n" +
      to_yaml(plan.resolved);
  Manifest manifest{.aorta_version = aorta_version(),
                    .run_timestamp = has_trials ? earlier.run_timestamp : utc_time("%FT%H-%M-%S"),
                    .recipe_source = plan.recipe_source,
                    .recipe = plan.resolved.to_value(),
                    .reporters = earlier.reporters,
                    .kernel_patterns = kernel_patterns,
                    .rounds_broken = has_trials && breaks_rounds(plan, scheduler, earlier, directory),
                    .figures_changed = has_trials && has_other_figures(earlier, plan.resolved),
                    .warnings = plan.warnings,
                    .lasting_warnings = has_trials ? earlier.lasting_warnings : Strings(),
                    .code = has_trials ? earlier.code : std::nullopt};
  manifest.id =
      has_trials && !earlier.id.empty()
          ? earlier.id
          : sha256(text_of("{} {} {}", host_name(), directory.real(), clock_ns(CLOCK_REALTIME))).substr(0, 16);
  manifest.recipe_source->resolved_sha256 = sha256(resolved);
  if (const auto* chosen = plan.resolved.find("report")) manifest.reporters.merge(chosen->to_value().members());
  std::ranges::copy(manifest.lasting_warnings, std::back_inserter(manifest.warnings));
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell)
    manifest.cells.push_back({plan.cells[cell], effect_digest(plan.cells[cell]), scheduler.trials_left(cell) == 0});
  keep_steering_state(plan, has_trials || plan.recipe.steering.chooses_cells() ? earlier : Manifest(), manifest);
  const bool has_work = scheduler.has_work() || (plan.recipe.steering.is_on() && !manifest.steering.is_over);
  for (const auto& caution : has_work ? plan.cautions : Strings()) add_lasting_warning(caution, manifest);
  CodeWatch watch(plan, manifest.code);
  note_code(watch, has_work, manifest);

  // The host that submits to Slurm says nothing about the nodes; see describe_node.
  const auto snapshot = plan.recipe.scaling.on_slurm ? std::nullopt : std::optional(take_snapshot());
  const auto kept = has_trials ? directory.snapshot() : std::nullopt;
  if (snapshot && kept && has_work) note_other_machine(machine_of(*kept), machine_of(*snapshot), manifest);

  remove_tree(path_join(directory.real(), summary_name));
  directory.write(manifest);
  directory.write(resolved_recipe_name, resolved);
  for (const auto& sidecar : plan.sidecars) directory.write("sidecars/" + base_name(sidecar), read_file(sidecar));
  if (!kept) directory.set_snapshot(snapshot);
  return watch;
}

void describe_code_at_end(CodeWatch& watch, const RunDirectory& directory) {
  auto manifest = read_manifest(directory.real());
  if (const auto edits = watch.finish())
    add_lasting_warning(
        text_of("code changed while the sweep ran, so its trials may not all have run alike: {}", *edits), manifest);
  manifest.code = watch.state();
  directory.write(manifest);
}

void keep_caution(const std::string& text, const RunDirectory& directory) {
  auto manifest = read_manifest(directory.real());
  add_lasting_warning(text, manifest);
  directory.write(manifest);
}

void describe_node(const Snapshot& snapshot, const RunDirectory& directory) {
  const auto first = directory.snapshot();
  if (!first) return directory.set_snapshot(snapshot);
  if (kind_of_node(*first) == kind_of_node(snapshot)) return;
  auto manifest = read_manifest(directory.real());
  note_other_machine(kind_of_node(*first), kind_of_node(snapshot), manifest);
  directory.write(manifest);
}

}  // namespace aorta
