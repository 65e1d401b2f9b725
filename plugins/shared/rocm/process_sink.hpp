#pragma once

#include <aorta/plugin.hpp>
#include <map>
#include <mutex>

namespace aorta::rocm {

// A name token for rows that are no record at all, such as rocprof v1's "<barrier packet>".
inline constexpr aorta_name not_a_kernel = UINT32_MAX;
inline constexpr aorta_name blank_name = UINT32_MAX - 1;

inline constexpr const char* unsure_markers =
    "rocprofv2 writes an instant mark just like the start of a range, and this file has both, so a mark inside a range "
    "may have been given that range's end";

// Warnings about flawed rows. After the first few they are summed, so that thousands of damaged files are all counted.
class FlawLog {
 public:
  void add(const sdk::Call& call, const std::vector<std::string>& messages, std::uint64_t rows, bool lost_kernels);
  void finish(const sdk::Call& call) const;

 private:
  std::mutex mutex_;
  std::size_t messages_ = 0;
  std::size_t further_files_ = 0;
  std::uint64_t further_rows_ = 0;
  bool further_loss_ = false;
};

// Where the files of one process go. A few formats hold several processes, which are opened as they turn up.
class ProcessSink {
 public:
  ProcessSink(sdk::Call call, sdk::Sink sink, sdk::ProcessInfo info, FlawLog* flaws = nullptr)
      : call_(call), sink_(sink), info_(std::move(info)), flaws_(flaws) {}

  const sdk::Call& call() const { return call_; }
  bool wants_detail() const { return sink_.wants_detail(); }
  // For a whole file, when a table beside it has given its kernels, counters and samples.
  void leave_out_kernels() { wants_kernels_ = false; }
  bool wants_kernels() const { return wants_kernels_; }
  // Once for each file, with the number of rows that the messages are about.
  void report_flaws(const std::vector<std::string>& messages, std::uint64_t rows, bool lost_kernels = false) const;
  void report_skipped(const std::string& path, std::uint64_t count, const char* noun) const;
  // Copies get one spelling, such as "host to device", whichever profiler named them.
  aorta_name intern(const std::string& text, std::uint32_t kind) const;

  // Any thread may call this. A pid of 0 or an empty host means the one that the files' names gave.
  const sdk::Process& process(std::uint64_t pid = 0, const std::string& host = "");
  // For tables that were exported from databases, whose rows name a process by its database alone.
  const sdk::Process& process_of_guid(std::string_view guid);

 private:
  sdk::Call call_;
  sdk::Sink sink_;
  sdk::ProcessInfo info_;
  FlawLog* flaws_;
  bool wants_kernels_ = true;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::uint64_t>, sdk::Process> processes_;
};

// Stream 0 is the default one, or any that the profiler did not track, so only one of its queues runs in order.
class StreamOrder {
 public:
  void set_stream(aorta_dispatch& dispatch, std::uint64_t stream, std::uint64_t queue) {
    dispatch.stream_id = stream;
    if (stream == 0 && !first_queue_) first_queue_ = queue;
    if (stream != 0 || queue == first_queue_) dispatch.flags |= AORTA_DISPATCH_HAS_STREAM;
  }

 private:
  std::optional<std::uint64_t> first_queue_;
};

// ROCm counts a grid in work-items, and the ABI in blocks.
void set_launch_shape(aorta_dispatch& dispatch, std::size_t axis, std::uint64_t grid_items, std::uint64_t workgroup);

// The GPU's side of a copy.
std::int32_t device_of_copy(std::string_view direction, std::int32_t source, std::int32_t destination);

// The kind of range for a domain or category such as "HIP_RUNTIME_API" or "MARKER_CORE_API".
std::uint32_t kind_of_domain(std::string_view domain);

}  // namespace aorta::rocm
