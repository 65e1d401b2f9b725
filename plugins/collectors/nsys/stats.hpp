#pragma once

#include <set>

#include "plugins/collectors/nsys/database.hpp"
#include "plugins/shared/csv/layout.hpp"

namespace aorta::nsys {

// A report of `nsys stats` as CSV.
struct StatsTable {
  enum class Content { gpu_trace, kernel_totals, api_totals };

  std::string path;
  Content content = Content::gpu_trace;
  csv::Layout layout{};
  std::uint64_t end = UINT64_MAX;
};

// By its headings, even if they are too flawed to be read.
bool has_stats(const std::string& path);
// nsys prints several reports one after another. Throws Invalid if the headings are flawed.
std::vector<StatsTable> find_tables(const std::string& path);

// A table whose kernels add up to one of `known` repeats that file, and is left out.
void read_table(const StatsTable& table, const std::set<KernelSum>& known, const sdk::Call& call,
                const sdk::Sink& sink);

}  // namespace aorta::nsys
