#include "core/sweep/ledger.hpp"

#include "support/console.hpp"
#include "support/interrupt.hpp"

namespace aorta {

Ledger::Ledger(const SweepPlan& plan, RunDirectory& directory, bool verbose)
    : recipe_(plan.recipe),
      directory_(directory),
      states_(read_cell_states(plan, directory)),
      warm_up_is_counted_(states_.size(), !recipe_.scaling.on_slurm),
      progress_(verbose) {
  for (std::size_t cell = 0; cell < states_.size(); ++cell) progress_.add(runs_left(cell));
}

std::size_t Ledger::runs_left(std::size_t cell) const {
  const auto trials = states_[cell].trials_left(recipe_);
  return trials + (trials > 0 && warm_up_is_counted_[cell] ? static_cast<std::size_t>(recipe_.warmup) : 0);
}

TrialPaths Ledger::paths(std::size_t cell, std::int64_t index) const {
  return {directory_.cell_folder(*states_[cell].cell), index};
}

bool Ledger::has_work() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(states_, [&](const CellState& state) { return state.trials_left(recipe_) > 0; });
}

bool Ledger::has_work(std::size_t cell) const {
  const std::lock_guard lock(mutex_);
  return states_[cell].trials_left(recipe_) > 0;
}

bool Ledger::needs(std::size_t cell, std::int64_t index) const {
  const std::lock_guard lock(mutex_);
  return states_[cell].needs(recipe_, index);
}

void Ledger::show_activity(const std::string& label) {
  const std::lock_guard lock(mutex_);
  progress_.begin(label);
}

void Ledger::give_up(std::size_t cell) {
  const std::lock_guard lock(mutex_);
  progress_.drop(runs_left(cell));
  states_[cell].broken = true;
}

void Ledger::warm_up(TrialRunner& runner, std::size_t cell) {
  std::unique_lock lock(mutex_);
  if (recipe_.warmup == 0 || !has_work(cell)) return;
  if (!warm_up_is_counted_[cell]) progress_.add(static_cast<std::size_t>(recipe_.warmup));
  warm_up_is_counted_[cell] = false;
  const auto& warmed = *states_[cell].cell;
  for (std::int64_t count = 1; count <= recipe_.warmup; ++count) {
    const auto label = text_of("{} warm-up {}", warmed.name, count);
    progress_.begin(label);
    lock.unlock();
    const auto trial = runner.warm_up(warmed, directory_.cell_folder(warmed), count);
    lock.lock();
    progress_.end(label, outline_of(trial));
    warn_if_warm_up_failed(warmed, trial);
  }
}

void Ledger::run_trial(TrialRunner& runner, std::size_t cell, std::int64_t index) {
  if (!needs(cell, index)) return;
  throw_if_interrupted();
  const auto& state = states_[cell];
  const auto where = paths(cell, index);
  show_activity(text_of("{} trial {}", state.cell->name, index));
  const auto trial = runner.run(*state.cell, where);
  directory_.check_usable();
  store_trial(where, *state.cell, state.fingerprint, trial);
  const std::lock_guard lock(mutex_);
  directory_.sync_now_and_then();
  enter(cell, index, outline_of(trial));
}

void Ledger::enter(std::size_t cell, std::int64_t index, const TrialOutline& trial) {
  const std::lock_guard lock(mutex_);
  if (!needs(cell, index)) return;
  auto& state = states_[cell];
  // The command may have removed its cell's folder, and no trial is read back without this file.
  if (!path_exists(path_join(directory_.cell_folder(*state.cell), cell_file_name)))
    directory_.write_cell_file(*state.cell, Value::Object{{"identity", state.identity}, {"error", nullptr}});
  for (const auto& note : trial.notes) show_warning(note);
  const auto others_planned = state.trials_left(recipe_) - 1;
  state.add(recipe_, index, trial.verdict);
  progress_.end(text_of("{} trial {}", state.cell->name, index), trial);
  progress_.drop(others_planned - state.trials_left(recipe_));
}

}  // namespace aorta
