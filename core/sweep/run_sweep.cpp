#include "core/sweep/run_sweep.hpp"

#include <numeric>

#include "core/sweep/checks.hpp"
#include "core/sweep/identity.hpp"
#include "core/sweep/lanes.hpp"
#include "core/sweep/ledger.hpp"
#include "core/sweep/rounds.hpp"
#include "core/sweep/slurm/executor.hpp"
#include "core/trial/inputs.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

class Sweep {
 public:
  Sweep(const SweepPlan& plan, Collectors& collectors, RunDirectory& directory, bool verbose, bool has_jobs)
      : plan_(plan),
        recipe_(plan.recipe),
        collectors_(collectors),
        directory_(directory),
        ledger_(plan, directory, verbose),
        states_(ledger_.states()),
        runner_(plan.recipe, collectors,
                {.placement = local_placement(), .runs_every_pass = plan.own_rank.has_value()}),
        has_jobs_(has_jobs) {
    // A changed program must be found before the old run's description is replaced.
    for (const auto& state : states_) {
      if (state.cell->setup.empty()) check_programs_unchanged(state, program_digests(*state.cell), directory);
    }
    if (plan.own_rank && directory.holds_run() && ledger_.has_work()) {
      fail(
          "{} holds part of this sweep, and ranks that each run aorta cannot agree on where to resume. Add --fresh, or "
          "start aorta once with --launcher.",
          directory.path());
    }
    describe_run(plan, states_, collectors.kernel_patterns(), directory);
    const auto stored =
        std::accumulate(states_.begin(), states_.end(), std::size_t{0},
                        [](std::size_t sum, const CellState& state) { return sum + state.done.size(); });
    if (stored > 0)
      show_message(
          text_of("Resuming {}: {} already stored (--fresh starts over)", directory.path(), count_of(stored, "trial")));
  }

  SweepEnd run(bool detach) {
    auto end = run_trials(detach);
    if (!end.detached) remove_warm_ups();
    return end;
  }

 private:
  SweepEnd run_trials(bool detach) {
    if (!recipe_.interleaved) {
      for (std::size_t cell = 0; cell < states_.size(); ++cell) run_whole_cell(cell);
      return {};
    }
    set_up_all();
    if (recipe_.scaling.on_slurm) return run_on_slurm(plan_, collectors_, directory_, ledger_, detach);
    for (std::size_t cell = 0; cell < states_.size(); ++cell) warm_up(cell);
    run_rounds();
    return {};
  }

  // Those that were cut short, in this run or an earlier one.
  void remove_warm_ups() const {
    for (const auto& state : states_) {
      const auto folder = directory_.cell_folder(*state.cell);
      for (const auto& name : recipe_.warmup > 0 && is_real_folder(folder) ? list_folder(folder) : Strings()) {
        if (name.starts_with(warm_up_prefix)) remove_tree(path_join(folder, name));
      }
    }
  }

  void run_rounds() {
    if (!recipe_.scaling.is_serial()) return run_rounds_side_by_side(plan_, collectors_, ledger_);
    for (std::int64_t round = 0; round < recipe_.max_trials() && ledger_.has_work(); ++round) {
      for (const auto cell : round_order(states_.size(), recipe_.seed, static_cast<std::uint64_t>(round)))
        ledger_.run_trial(runner_, cell, round);
    }
  }

  void run_whole_cell(std::size_t cell) {
    set_up(cell);
    warm_up(cell);
    if (!recipe_.scaling.is_serial()) return run_cell_side_by_side(plan_, collectors_, ledger_, cell);
    for (std::int64_t index = 0; index < recipe_.max_trials() && ledger_.has_work(cell); ++index)
      ledger_.run_trial(runner_, cell, index);
  }

  // With devices, each is warmed up by its own lane.
  void warm_up(std::size_t cell) {
    if (recipe_.scaling.devices.empty()) ledger_.warm_up(runner_, cell);
  }

  void set_up_all() {
    std::vector<Value> programs;
    programs.reserve(states_.size());
    std::vector<std::optional<InputWatch>> inputs(states_.size());
    for (std::size_t cell = 0; cell < states_.size(); ++cell) {
      programs.push_back(set_up(cell));
      if (states_[cell].cell->setup != states_.back().cell->setup) inputs[cell].emplace(*states_[cell].cell);
    }
    for (std::size_t cell = 0; cell < states_.size(); ++cell) {
      refuse_overwritten_program(states_[cell], programs[cell]);
      if (inputs[cell]) warn_of_overwritten_data(*inputs[cell]);
    }
  }

  // Runs even for a finished cell, because it may build another program than the one that was measured. But it must
  // not rebuild one that Slurm's jobs may be running.
  Value set_up(std::size_t index) {
    const auto& state = states_[index];
    const auto& cell = *state.cell;
    const auto folder = directory_.cell_folder(cell);
    ensure_real_folder(folder);
    const auto before = directory_.read_cell_file(cell);
    const bool is_in_use = has_jobs_ && before["programs"].is_object() && !before["error"].is_text();
    if (!cell.setup.empty()) ledger_.show_activity(cell.name + " setup");
    if (const auto error = is_in_use ? std::nullopt : runner_.set_up(cell, folder)) {
      show_warning(text_of("cell {}: {}", cell.name, *error));
      ledger_.give_up(index);
      directory_.write_cell_file(
          cell, Value::Object{{"identity", state.identity}, {"programs", before["programs"]}, {"error", *error}});
      return {};
    }
    // A command that `prepare` builds cannot be known in advance.
    if (cell.prepare.empty()) require_command(cell, recipe_.scaling);
    auto programs = program_digests(cell);
    check_programs_unchanged(state, programs, directory_);
    directory_.write_cell_file(cell,
                               Value::Object{{"identity", state.identity}, {"programs", programs}, {"error", nullptr}});
    return programs;
  }

  // With `setup: [make, "N={n}"]` and one output file, every cell would measure the last cell's build.
  static void refuse_overwritten_program(const CellState& state, const Value& programs) {
    if (state.broken || state.cell->setup.empty()) return;
    const auto now = program_digests(*state.cell);
    for (const auto& [name, digest] : programs.members()) {
      if (now[name] == digest) continue;
      fail(
          "the setup of a later cell overwrote '{}', which cell {} runs. Give each cell its own file, as in "
          "./gemm-{{n}}, or use 'order: sequential'.",
          name, state.cell->name);
    }
  }

  // No more than a warning, because the file may be a log that all cells share.
  static void warn_of_overwritten_data(const InputWatch& inputs) {
    const auto files = inputs.finish();
    for (const auto& [name, digest] : files.members()) {
      if (!digest.is_null()) continue;
      show_warning(
          text_of("the setup of a later cell wrote '{}', so every cell will see the last one's. If it is an input, "
                  "give each cell its own, or use 'order: sequential'.",
                  name));
    }
  }

  const SweepPlan& plan_;
  const Recipe& recipe_;
  Collectors& collectors_;
  RunDirectory& directory_;
  Ledger ledger_;
  const std::vector<CellState>& states_;
  TrialRunner runner_;
  bool has_jobs_;
};

}  // namespace

SweepEnd run_sweep(const SweepPlan& plan, Collectors& collectors, RunDirectory& directory,
                   const SweepOptions& options) {
  const bool has_jobs = has_slurm_jobs(directory.real());
  if (has_jobs && !plan.recipe.scaling.on_slurm) {
    fail(
        "{0} has Slurm jobs that were never picked up. Add --executor slurm to do that. If they are gone, remove "
        "{0}/{1}.",
        directory.path(), jobs_folder_name);
  }
  const auto attempt = [&] {
    return Sweep(plan, collectors, directory, options.verbose, has_jobs).run(options.detach);
  };
  // A program that `setup` builds is found to differ only after these two have been rewritten.
  std::vector<std::pair<const char*, std::optional<std::string>>> earlier;
  for (const char* name : {manifest_name, resolved_recipe_name}) {
    earlier.emplace_back(name, try_read_file(path_join(directory.real(), name), SIZE_MAX));
  }
  try {
    return attempt();
  } catch (const RunChanged& changed) {
    for (const auto& [name, bytes] : earlier) {
      if (bytes) directory.write(name, *bytes);
    }
    if (has_jobs) {
      fail(
          "{} has Slurm jobs of another sweep: {}. Run that sweep's command to pick them up, or add --fresh to cancel "
          "them.",
          directory.path(), changed.what);
    }
    show_warning(text_of("the run in {} is not this sweep: {}. It is kept as {}, and this sweep starts afresh.",
                         directory.path(), changed.what, directory.set_aside()));
    return attempt();
  }
}

}  // namespace aorta
