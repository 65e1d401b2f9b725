#pragma once

#include <functional>
#include <mutex>

#include "core/model/policy.hpp"

namespace aorta {

struct SweepEnd {
  bool detached = false;
  std::optional<std::string> problem;  // why trials are missing; those that finished can be reported
};

// Runs batches, and decides nothing: it asks the scheduler before each trial, and tells it of each that has ended.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual SweepEnd run(const Batch& batch) = 0;
};

// Which trials a sweep has, and which its policy wants. Cells are given by their place in the plan. Several threads
// may use it at once.
class Scheduler {
 public:
  // Gets the cells of a batch that are new in this sitting, and calls give_up for any that cannot run.
  using SetUp = std::function<void(const std::vector<std::size_t>& cells)>;

  Scheduler(const Policy& policy, std::vector<CellHistory> histories)
      : policy_(policy), histories_(std::move(histories)) {}

  // Until the policy has no further batch, or the executor leaves one unfinished.
  SweepEnd run(const SetUp& set_up, Executor& executor);

  const Policy& policy() const { return policy_; }
  // Only while no trial is running.
  const std::vector<CellHistory>& histories() const { return histories_; }

  // Whether or not the cell has that trial already.
  bool wants(std::size_t cell, std::int64_t index) const;
  bool needs(std::size_t cell, std::int64_t index) const;
  std::size_t trials_left(std::size_t cell) const;
  bool has_work() const;
  bool has_work(const Batch& batch) const;

  void enter(std::size_t cell, std::int64_t index, TrialVerdict verdict);
  void give_up(std::size_t cell);
  // Between batches. A place beyond the last makes a new cell.
  void assign(std::size_t cell, RoundSpan rounds);

 private:
  const Policy& policy_;
  std::vector<CellHistory> histories_;
  mutable std::recursive_mutex mutex_;
};

}  // namespace aorta
