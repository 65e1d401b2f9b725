#pragma once

#include "core/cli/shared_flags.hpp"
#include "core/host/analysis.hpp"

// How `analyze` and `compare` read raw profiler output.
namespace aorta {

Flags recorded_input_flags();
// What the worker needs in order to sum records as the flags ask. Throws for a bad flag.
Reading reading_of_flags(const Arguments& arguments);
// A kernel must match all of `kernel_patterns`, as well as the flags.
Analysis analyze_input(const Strings& paths, const Arguments& arguments, PluginContext& context,
                       const Strings& kernel_patterns = {}, const std::optional<Reading>& reading = {});

}  // namespace aorta
