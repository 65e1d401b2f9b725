#pragma once

#include <aorta/plugin.hpp>
#include <functional>

#include "support/text.hpp"

namespace aorta {

using VariableSource = std::function<std::optional<std::string>(const char*)>;
VariableSource variables_of(const sdk::Call& call);

// $ROCPROF_BIN, or else `name` beside the Python of `command`, on PATH, or in a ROCm install. A dry run gets the bare
// name if it is not found.
std::string find_rocm_tool(const VariableSource& variable, const std::string& name, bool dry_run,
                           const Strings& command = {});

}  // namespace aorta
