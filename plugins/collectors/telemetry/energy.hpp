#pragma once

#include "curve.hpp"

namespace aorta::telemetry {

struct TrialEnergy {
  std::vector<Point> joules;  // from 0 at the start to the total at the end; empty if there is no figure
  std::string why_not;
};

// Follows a counter that moves in steps, and works out when each step happened.
class EnergyMeter {
 public:
  explicit EnergyMeter(std::int64_t period_ns) : period_ns_(period_ns) {}

  // The first call is for the reading before the command starts.
  void add(std::int64_t now_ns, Figure counter_j);
  // `sampled_power_w` is a second opinion, against counters that are broken.
  TrialEnergy over(std::int64_t duration_ns, Figure sampled_power_w) const;

 private:
  std::int64_t time_of_update(std::int64_t now_ns) const;

  std::int64_t period_ns_;
  std::int64_t last_read_ns_ = 0;
  Figure at_start_j_;
  Curve updates_;  // joules since the reading at the start
};

}  // namespace aorta::telemetry
