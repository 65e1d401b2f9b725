#pragma once

#include <map>
#include "core/sweep/progress.hpp"
#include "core/sweep/resume.hpp"
#include "core/sweep/scheduler.hpp"
#include "core/trial/runner.hpp"

namespace aorta {

// Keeps the scheduler, the run directory and the progress display in step, whoever runs the trials. Several threads
// may use it at once, each with a runner of its own.
class Ledger {
 public:
  Ledger(const Recipe& recipe, const std::vector<CellState>& cells, Scheduler& scheduler, RunDirectory& directory,
         bool verbose);

  const std::vector<CellState>& cells() const { return cells_; }
  const Scheduler& scheduler() const { return scheduler_; }
  TrialPaths paths(std::size_t cell, std::int64_t index) const;

  void show_activity(const std::string& label);
  // Of a sweep that steers itself, between batches.
  void show_outlook(const Outlook& outlook);
  // Its setup has failed.
  void give_up(std::size_t cell);
  // For cells whose setups overwrite each other's files. Trials must then run one at a time.
  void set_up_before_each_trial() { sets_up_before_each_trial_ = true; }
  bool sets_up_before_each_trial() const { return sets_up_before_each_trial_; }
  void warm_up(TrialRunner& runner, std::size_t cell);
  // Runs and stores the trial, unless it is not needed.
  // With `await_turn`, it may be started ahead.
  void run_trial(TrialRunner& runner, std::size_t cell, std::int64_t index,
                 const std::function<void()>& await_turn = {});
  // Takes note of a trial that has been stored.
  void enter(std::size_t cell, std::int64_t index, const TrialOutline& trial);

 private:
  std::size_t runs_left(std::size_t cell) const;
  void set_up_again(TrialRunner& runner, const Cell& cell);
  void check_objective(const TrialResult& trial);

  const Recipe& recipe_;
  const std::vector<CellState>& cells_;
  Scheduler& scheduler_;
  RunDirectory& directory_;
  std::vector<bool> warm_up_is_counted_;  // in the progress; further devices add theirs as they come to it
  std::map<std::size_t, std::string> warm_up_notes_;
  bool steps_are_checked_ = false;
  bool objective_is_checked_ = false;
  bool sets_up_before_each_trial_ = false;
  Progress progress_;
  std::recursive_mutex mutex_;
};

}  // namespace aorta
