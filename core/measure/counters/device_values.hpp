#pragma once

#include "core/measure/counters/counter_summary.hpp"
#include "core/measure/counters/evaluator.hpp"

namespace aorta {

// Counters of unlike GPUs cannot be added up, so those of the kind that ran most dispatches stand alone.
DeviceAttributes keep_main_kind_of_device(std::vector<CounterSums>& all, const CounterInput& input, Strings& warnings);

// What formulas know of the GPU: the recording's values, then the ceilings, then the user's own.
DeviceValues device_values(const DeviceAttributes& attributes, std::int32_t device, const CounterSettings& settings,
                           Strings& warnings);

// A misspelt name would otherwise change nothing, and say nothing.
void warn_of_unused_specs(const Definitions& definitions, const CounterSettings& settings, Strings& warnings);

}  // namespace aorta
