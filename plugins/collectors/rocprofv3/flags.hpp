#pragma once

#include <map>

#include "plugins/collectors/rocprofv3/features.hpp"
#include "plugins/collectors/rocprofv3/passes.hpp"

namespace aorta::rocprofv3 {

struct PassContext {
  std::string folder{};
  bool is_first = true;
  bool operators = false;
  std::string kernel_pattern{};
  // Where the extra counters go, by their text, if not into the pass's folder.
  std::string (*place_of_definitions)(const std::string&) = nullptr;
};

struct Invocation {
  Strings argv;                                // without the command
  std::map<std::string, std::string> files{};  // by path, for the caller to write
};

// Throws if the installed version cannot do it.
Invocation invocation_of(const sdk::Call& call, const Features& features, const PassPlan& pass,
                         const PassContext& context);

}  // namespace aorta::rocprofv3
