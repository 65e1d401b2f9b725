#include "core/sweep/ledger.hpp"

#include <algorithm>
#include "support/console.hpp"
#include "support/interrupt.hpp"

namespace aorta {

Ledger::Ledger(const Recipe& recipe, const std::vector<CellState>& cells, Scheduler& scheduler, RunDirectory& directory,
               bool verbose)
    : recipe_(recipe),
      cells_(cells),
      scheduler_(scheduler),
      directory_(directory),
      warm_up_is_counted_(cells_.size(), !recipe_.scaling.on_slurm && !recipe_.steering.is_on() && !recipe_.service),
      progress_(verbose) {
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) progress_.add(runs_left(cell));
}

std::size_t Ledger::runs_left(std::size_t cell) const {
  const auto trials = scheduler_.trials_left(cell);
  return trials + (trials > 0 && warm_up_is_counted_[cell] ? static_cast<std::size_t>(recipe_.warmup) : 0);
}

TrialPaths Ledger::paths(std::size_t cell, std::int64_t index) const {
  return {directory_.cell_folder(*cells_[cell].cell), index};
}

void Ledger::show_activity(const std::string& label) {
  const std::lock_guard lock(mutex_);
  progress_.begin(label);
}

void Ledger::show_outlook(const Outlook& outlook) {
  warm_up_is_counted_.resize(cells_.size());
  progress_.look_ahead(outlook);
}

void Ledger::give_up(std::size_t cell) {
  const std::lock_guard lock(mutex_);
  progress_.drop(runs_left(cell));
  scheduler_.give_up(cell);
}

void Ledger::set_up_again(TrialRunner& runner, const Cell& cell) {
  if (!sets_up_before_each_trial_) return;
  show_activity(cell.name + " setup");
  if (const auto error = runner.set_up(cell, directory_.cell_folder(cell)))
    fail("cell {}: {}. It had succeeded before. Run the same command again to resume.", cell.name, *error);
}

void Ledger::warm_up(TrialRunner& runner, std::size_t cell) {
  std::unique_lock lock(mutex_);
  // A server is warmed up each time that it starts.
  if (recipe_.warmup == 0 || recipe_.service || scheduler_.trials_left(cell) == 0) return;
  if (!warm_up_is_counted_[cell]) progress_.add(static_cast<std::size_t>(recipe_.warmup));
  warm_up_is_counted_[cell] = false;
  const auto& warmed = *cells_[cell].cell;
  set_up_again(runner, warmed);
  for (std::int64_t count = 1; count <= recipe_.warmup; ++count) {
    const auto label = text_of("{} warm-up {}", warmed.name, count);
    progress_.begin(label);
    lock.unlock();
    const auto trial = runner.warm_up(warmed, directory_.cell_folder(warmed), count);
    lock.lock();
    progress_.end(label, outline_of(trial));
    if (const auto note = note_of_warm_up(warmed, trial)) warm_up_notes_[cell] = *note;
  }
}

// A mistyped name costs no trials, but the user need not wait for the end to hear of it.
void Ledger::check_objective(const TrialResult& trial) {
  const auto& objective = recipe_.judging.objective;
  if (!trial.passed() || std::exchange(objective_is_checked_, true)) return;
  const bool needs_wall_time =
      objective ? *objective == wall_time_metric : trial.findings.printed.all.empty() && !trial.profiled;
  if (needs_wall_time && recipe_.ahead && or_none(trial.sitting).started_ahead)
    show_warning("these trials will be judged by their wall time, and --ahead leaves them none. Leave it out.");
  if (!objective) return;
  Strings names{wall_time_metric};
  for (const auto& metric : trial.metrics.all) names.push_back(metric.info.name);
  if (contains(names, *objective)) return;
  show_warning(
      text_of("the first passing trial did not give the objective '{}'.{} The objective can be changed "
              "without running any trial again.",
              *objective, did_you_mean(*objective, names)));
}

void Ledger::run_trial(TrialRunner& runner, std::size_t cell, std::int64_t index,
                       const std::function<void()>& await_turn) {
  if (!scheduler_.needs(cell, index)) return;
  throw_if_interrupted();
  const auto& state = cells_[cell];
  const auto where = paths(cell, index);
  set_up_again(runner, *state.cell);
  const auto label = text_of("{} trial {}", state.cell->name, index);
  show_activity(await_turn ? "starting the next trials" : label);
  auto trial = await_turn ? runner.run_ahead(*state.cell, where,
                                             [&] {
                                               await_turn();
                                               show_activity(label);
                                             })
                          : runner.run(*state.cell, where);
  directory_.check_usable();
  {
    const std::lock_guard lock(mutex_);
    check_objective(trial);
    if (warm_up_notes_.contains(cell)) trial.notes.insert(trial.notes.begin(), warm_up_notes_[cell]);
  }
  const auto outline = outline_of(trial);
  const bool has_steps = trial.findings.step_definition.has_value();
  store_trial(where, *state.cell, state.fingerprint, std::move(trial));
  const std::lock_guard lock(mutex_);
  directory_.sync_now_and_then();
  enter(cell, index, outline);
  if (recipe_.steps > 0 && outline.verdict == TrialVerdict::pass && !std::exchange(steps_are_checked_, true) &&
      !has_steps)
    fail("--steps needs steps, and the first trial gave none. Its output is in {}.", where.logs_folder);
}

void Ledger::enter(std::size_t cell, std::int64_t index, const TrialOutline& trial) {
  const std::lock_guard lock(mutex_);
  if (!scheduler_.needs(cell, index)) return;
  const auto& state = cells_[cell];
  // The command may have removed its cell's folder, and no trial is read back without this file.
  if (const auto folder = directory_.cell_folder(*state.cell); !has_cell_file(folder))
    write_cell_file(folder, {state.identity});
  for (const auto& note : trial.notes) show_warning(note);
  const auto others_planned = scheduler_.trials_left(cell) - 1;
  scheduler_.enter(cell, index, trial.verdict);
  progress_.end(text_of("{} trial {}", state.cell->name, index), trial);
  progress_.drop(others_planned - scheduler_.trials_left(cell));
}

}  // namespace aorta
