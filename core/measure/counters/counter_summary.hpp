#pragma once

#include <map>
#include <vector>

#include "core/measure/counters/join.hpp"
#include "core/recipe/counter_settings.hpp"

namespace aorta {

struct CounterInput {
  std::vector<CountedProcess> processes;                                               // filtered
  std::map<std::pair<std::string, std::int32_t>, DeviceAttributes> device_attributes;  // by host and number
  bool list_dispatches = false;
};

// Adds counters, derived metrics and the roofline to a summary and to each of its kernels.
void add_counters_to_summary(CounterInput input, const CounterSettings& settings, const NameTable& names,
                             Summary& summary, Strings& warnings);

}  // namespace aorta
