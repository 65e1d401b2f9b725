#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/measure/records.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

// What one pass counted for one dispatch.
struct CountedLaunch {
  aorta_dispatch dispatch;
  std::shared_ptr<const std::vector<aorta_name>> counters;  // neighbours share the list
  std::string values;        // packed, since a full profile has thousands for each dispatch, and most are small
  std::uint64_t number = 0;  // among the kernel's launches
};

void add_counted_launch(std::vector<CountedLaunch>& launches, const aorta_dispatch& dispatch,
                        std::span<const aorta_counter> values);

struct CountedProcess {
  ProcessIdentity identity;
  std::vector<CountedLaunch> launches;
};

// Counters added up over like dispatches. One that only some of them had, as under multiplexing, is scaled up to all.
struct CounterSums {
  aorta_name kernel = 0;
  std::string host;
  std::int32_t device = AORTA_NO_DEVICE;
  std::uint64_t first_number = 0;
  double dispatches = 0;
  std::optional<double> duration_ns;
  std::unordered_map<aorta_name, double> values;
};

struct JoinOptions {
  bool by_grid = true;
  bool each_dispatch = false;  // else one entry for each kernel, rank, device and grid
};

// Matches the n-th launch of a kernel in each pass. Launches that some pass lacks are left out, with a warning.
std::vector<CounterSums> join_passes(std::vector<CountedProcess>& processes, JoinOptions options,
                                     const NameTable& names, Strings& warnings);

// Names the kernels that lack counters which others have.
void warn_of_partial_counts(const std::vector<CounterSums>& joined, const NameTable& names, Strings& warnings);

}  // namespace aorta
