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

// The first of these files that the install of a tool has, each relative to the install's top.
std::optional<std::string> find_in_rocm_of(const std::string& tool, const Strings& names);

}  // namespace aorta
