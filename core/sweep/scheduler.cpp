#include "core/sweep/scheduler.hpp"

namespace aorta {

using Stage = CellHistory::Stage;

SweepEnd Scheduler::run(const SetUp& set_up, Executor& executor) {
  while (const auto batch = policy_.next_batch(histories_)) {
    auto fresh = batch->cells;
    std::erase_if(fresh, [&](std::size_t cell) { return histories_[cell].stage != Stage::planned; });
    for (const auto cell : fresh) histories_[cell].stage = Stage::set_up;
    if (!fresh.empty()) set_up(fresh);
    auto end = executor.run(*batch);
    if (end.detached || end.problem || has_work(*batch)) return end;
  }
  return {};
}

bool Scheduler::wants(std::size_t cell, std::int64_t index) const {
  const std::lock_guard lock(mutex_);
  const auto& history = histories_[cell];
  return history.stage != Stage::broken && index >= history.assigned.from && index < policy_.trials_wanted(history);
}

bool Scheduler::needs(std::size_t cell, std::int64_t index) const {
  const std::lock_guard lock(mutex_);
  return wants(cell, index) && !histories_[cell].has(index);
}

std::size_t Scheduler::trials_left(std::size_t cell) const {
  const std::lock_guard lock(mutex_);
  return static_cast<std::size_t>(policy_.trials_left(histories_[cell]));
}

bool Scheduler::has_work() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(histories_, [&](const CellHistory& cell) { return policy_.trials_left(cell) > 0; });
}

bool Scheduler::has_work(const Batch& batch) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(batch.cells, [&](std::size_t cell) {
    return trials_left(cell) > 0 && histories_[cell].missing_below(batch.rounds) > 0;
  });
}

void Scheduler::enter(std::size_t cell, std::int64_t index, TrialVerdict verdict) {
  const std::lock_guard lock(mutex_);
  histories_[cell].add(index, verdict);
}

void Scheduler::assign(std::size_t cell, RoundSpan rounds) {
  if (cell >= histories_.size()) histories_.resize(cell + 1);
  histories_[cell].assigned = rounds;
}

void Scheduler::give_up(std::size_t cell) {
  const std::lock_guard lock(mutex_);
  histories_[cell].stage = Stage::broken;
}

}  // namespace aorta
