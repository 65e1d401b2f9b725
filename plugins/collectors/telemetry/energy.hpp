#pragma once

#include "curve.hpp"

namespace aorta::telemetry {

struct TrialEnergy {
  std::vector<Point> joules;  // from 0 at the start to the total at the end; empty if there is no figure
  std::string why_not;
};

// Follows a counter that moves in steps, and works out when each step happened.
//
// NVML spins for milliseconds to read its counter, which slows a command on the same core. So the counter is read in
// short bursts, each until an update is seen, and the power readings say how the energy was spread between them.
class EnergyMeter {
 public:
  explicit EnergyMeter(std::int64_t period_ns);

  // Once for each poll, before the counter.
  void add_power(std::int64_t now_ns, Figure watts);
  bool is_due(std::int64_t now_ns) const { return awaits_update_ || now_ns >= due_ns_; }
  // The first call is for the reading before the command starts. Each earns a rest of a hundred times its cost.
  void add(std::int64_t asked_ns, Figure counter_j, std::int64_t cost_ns);
  // After the end: whether seeing one more update would tell when the last one was.
  bool wants_one_more(std::int64_t duration_ns, std::int64_t now_ns) const;
  // `sampled_power_w` is a second opinion, against counters that are broken.
  TrialEnergy over(std::int64_t duration_ns, Figure sampled_power_w) const;

 private:
  std::int64_t time_of_update(std::int64_t now_ns) const;
  std::int64_t shortest_trial_ns() const;
  bool has_stalled(std::int64_t duration_ns) const;
  std::vector<Point> spread(const std::vector<Point>& updates, std::int64_t duration_ns) const;

  std::int64_t period_ns_;
  std::int64_t due_ns_ = 0;
  std::int64_t last_read_ns_ = 0;
  std::int64_t moved_after_ns_ = 0, moved_by_ns_ = 0;  // the readings between which it last moved
  int polls_since_read_ = 0;
  bool awaits_update_ = false;
  Figure at_start_j_;
  double latest_j_ = 0;
  Curve updates_;                         // joules since the reading at the start
  std::optional<Point> unplaced_;         // the latest update, if it may lie anywhere in a period
  std::optional<std::int64_t> phase_ns_;  // the latest update that was placed better than that
  Curve sampled_;                         // the integral of the power readings
};

}  // namespace aorta::telemetry
