#pragma once

#include <aorta/collector.hpp>

#include "energy.hpp"
#include "tenants.hpp"

namespace aorta::telemetry {

// What one GPU did during one trial.
struct Watch {
  Watch(std::unique_ptr<Gpu> watched, std::vector<std::uint64_t> roots);

  // Before the command starts the trial's clock reads 0. `sharers` read their counters on this thread, and share one
  // budget.
  void poll(const sdk::Sampling& sampling, bool is_last, std::int64_t sharers = 1);
  void read_counter(const sdk::Sampling& sampling, std::int64_t sharers = 1);
  bool is_touched() const { return tenants.any(Claim::everyone) || memory_grew() || clock_mhz.weight() > 0; }
  // By more than a desktop's drift, and less than a runtime's context.
  bool memory_grew() const;
  // Whether, before the trial and through most of it, memory was held by a process that is not listed.
  bool has_hidden_tenant() const;

  std::unique_ptr<Gpu> gpu;
  Tenants tenants;
  EnergyMeter energy;
  Curve power, memory, clock;
  Figure peak_temperature_c;
  WeightedMean mean_power_w;
  // These are weighted by the seconds in which the GPU was busy.
  WeightedMean clock_mhz, memory_clock_mhz, throttled, throttled_by_power, throttled_by_heat, throttled_by_hardware,
      throttled_by_policy;
  WeightedMean hidden_memory;  // the share of the time with some
  bool hidden_memory_at_start = false;
  bool reports_throttling = false;
  std::int64_t last_poll_ns = 0;
};

}  // namespace aorta::telemetry
