#pragma once

#include <memory>

#include "plugins/shared/rocm/counter_columns.hpp"
#include "plugins/shared/rocm/process_sink.hpp"
#include "plugins/shared/rocm/recording.hpp"
#include "support/parallel.hpp"

namespace aorta::rocm {

// Gets a dispatch with its counters, if it has any, and its number of rows. A long table that is not sorted gives a
// dispatch several times.
using LaunchTaker = std::function<void(const aorta_dispatch&, const Counters&, std::size_t rows)>;

struct TableRules {
  // Without this a table gives only its counters and copies, because another file has its kernels.
  bool kernels = true;
  bool by_guid = false;
  // rocprof-compute's tables: times may be means with a fraction, and the counters of single L2 channels are left out.
  bool is_joined = false;
  // If set, it makes a taker for each part of the table, which gets the launches in place of the sink.
  std::function<LaunchTaker(std::size_t part)> make_taker{};
};

// Tasks that read a CSV table between them. The last to end reports the rows that had flaws.
std::vector<Task> table_tasks(const Recording& recording, const std::shared_ptr<ProcessSink>& sink,
                              const TableRules& rules);

}  // namespace aorta::rocm
