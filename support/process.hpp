#pragma once

#include <optional>
#include <string>

#include "support/named.hpp"
#include "support/text.hpp"

namespace aorta {

// Null-terminated, and borrowed from `words`.
std::vector<char*> argv_pointers(Strings& words);

// The variable's value, or nothing when it is unset.
std::optional<std::string> environment_value(const char* name);
// Sorted by name.
NamedList<std::string> inherited_variables();
std::string host_name();
double monotonic_seconds();
// Those that this process may run on.
int usable_cores();
std::int64_t microseconds_since_1970();
std::int64_t clock_ns(int clock);
// Now, on each clock that profilers stamp their records with: since 1970, and since the machine started.
std::vector<std::int64_t> profiler_clocks_ns();
// Now, in a strftime format.
std::string utc_time(const char* format);

struct ToolOutput {
  int exit_code = 0;  // minus the signal number if one ended it
  std::string text;   // stdout and stderr together, at most 1 MiB
};

// Runs a short-lived tool, such as `profiler --help`. Nothing if it cannot start or runs out of time.
std::optional<ToolOutput> run_tool(const Strings& argv, double timeout_seconds);

}  // namespace aorta
