#pragma once

#include <aorta/plugin.hpp>

#include "plugins/collectors/rocprofv3/catalog.hpp"

namespace aorta::rocprofv3 {

// What one run of the command collects, besides the traces that the first one has.
struct PassPlan {
  std::vector<Strings> counters{};  // one list, or the groups that take turns under multiplexing
  bool samples = false;
  bool is_for_timing = false;  // later passes count or sample
};

// The GPU that metrics are collected for: the option's, or else this host's.
std::optional<std::string> known_architecture(const sdk::Call& call);
inline constexpr const char* assumed_architecture = "gfx942";

bool wants_metrics(const sdk::Call& call);

// Whether the options ask for anything that lists kernels.
bool records_kernels(const sdk::Call& call);

// At least one. Throws for names that are not defined, and for options that do not go together.
std::vector<PassPlan> plan_passes(const sdk::Call& call, bool may_add_timing_pass = true);

// Null if it is not known.
const CounterCatalog* catalog_of(const sdk::Call& call, const std::string& profiler);

// Removes the counters that this profiler does not define for the GPU, and returns their names.
Strings drop_undefined_counters(const sdk::Call& call, const std::string& profiler, PassPlan& pass);

}  // namespace aorta::rocprofv3
