#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plugins/shared/csv/layout.hpp"

namespace aorta::rocm {

enum class Generation {
  v3,
  v2,  // and rocprof v1, whose files rocprofv2 can imitate
};

enum class Content {
  // CSV
  dispatches,
  counters,    // a row for each dispatch and counter
  operations,  // rocprofv2's kernels and copies, by the name of the operation
  ranges,
  roctx_events,
  copies,
  totals,
  agents,
  samples,
  // whole processes
  database,
  sdk_json,
  chrome_json,
  unreadable,
};

// One file that a ROCm profiler wrote.
struct Recording {
  std::string path;
  Generation generation = Generation::v3;
  Content content = Content::unreadable;
  // What it is about: "kernel", "hip", "hsa", "rccl", "marker", "copy", ... Of one process's files on a subject
  // only the best is read. Empty for a table that aorta has no use for.
  std::string subject{};
  csv::Layout layout{};
  std::uint64_t pid = 0;  // from its first row
  bool has_times = true;  // in its first row
  std::string remark{};   // why it is unreadable, or what had to be guessed

  // It has no column for times, for counters or for the process.
  bool only_lists_kernels() const;
  // A dispatch has a row for each counter, or under rocprofv2's ROCPROFILER_INDIVIDUAL_XCC_MODE for each die.
  bool repeats_dispatches() const { return content == Content::counters || layout.has("xccindex"); }
};

// By content, and by file name where headers are alike. Nothing if no ROCm profiler wrote it.
std::optional<Recording> identify(const std::string& path);

// What is left of a file's name without its table and suffixes. The files of one process share it.
std::string process_stem(const std::string& path);

}  // namespace aorta::rocm
