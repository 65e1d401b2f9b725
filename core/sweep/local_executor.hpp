#pragma once

#include "core/sweep/ledger.hpp"

namespace aorta {

// Runs trials on this host: in turn, or side by side in lanes. A lane is a thread with its own launcher and plugin
// worker, and its own device if the recipe names devices. The first lane's failure is rethrown once the others have
// ended their trials.
class LocalExecutor final : public Executor {
 public:
  LocalExecutor(const Recipe& recipe, const Collectors& collectors, Ledger& ledger, TrialRunner& runner)
      : recipe_(recipe), collectors_(collectors), ledger_(ledger), runner_(runner) {}

  SweepEnd run(const Batch& batch) override;

 private:
  class Lane;
  using Queue = std::vector<std::pair<std::size_t, std::int64_t>>;  // of trials, each a cell and a round

  std::int64_t first_round(const Batch& batch) const;
  std::vector<std::size_t> order_in(const Batch& batch, std::int64_t round) const;
  void run_together(const Batch& batch);
  void run_in_turn(const Batch& batch);
  std::vector<Queue> queues_of(const Batch& batch) const;
  void run_started_ahead(const Batch& batch, std::size_t most_depth);
  std::size_t unit_of_a_wave(const Batch& batch) const;
  std::size_t depth_of_a_wave(const Batch& batch) const;
  void run_trials_side_by_side(const Batch& batch);
  void run_rounds_on_devices(const Batch& batch);
  std::map<std::int64_t, std::string> begun_rounds(const Batch& batch) const;
  void in_each_lane(std::int64_t lanes, const std::function<void(Lane&)>& work,
                    const std::function<void()>& on_failure = {});

  const Recipe& recipe_;
  const Collectors& collectors_;
  Ledger& ledger_;
  TrialRunner& runner_;
  std::set<std::size_t> warmed_;
  std::vector<std::set<std::size_t>> warmed_by_device_;
};

}  // namespace aorta
