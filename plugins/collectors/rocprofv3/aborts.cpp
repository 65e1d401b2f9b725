#include "plugins/collectors/rocprofv3/aborts.hpp"

#include <fcntl.h>
#include <array>

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {

namespace {

// Part of a message of the profiler's, and what to do about it.
constexpr auto advice_by_message = std::to_array<std::pair<const char*, const char*>>({
    {"outside of valid rocprofiler configuration period",
     "The command loads a second rocprofiler-sdk, as PyTorch's ROCm wheels do. Use --collect torch, or set "
     "ROCPROF_BIN to the rocprofv3 that came with those wheels."},
    {"Request exceeds the capabilities of the hardware to collect", "Ask for fewer counters."},
    {"Could not create PMC packets", "Ask for fewer counters."},
    {"PC sampling configuration is not supported",
     "`rocprofv3 -L` lists the methods and intervals that this GPU and driver offer; choose one, or drop pc_sampling."},
});

// PyTorch and others log in the same form, so a line is the profiler's only if it comes from one of its files. Those
// with names that any program might have are left out, unless the line has the profiler's form for a failed call.
bool is_fatal_line_of_the_profiler(const std::string& line) {
  static const auto files = split(
      "agent_cache aql_packet async_copy code_object correlation_id counter_info device_counting dispatch_handlers "
      "evaluate_ast generateRocpd hsa hsa_adapter ioctl_adapter output_config packet_construct pc_sampling "
      "profile_serializer queue_controller sample_processing tmp_file_buffer tool",
      " ");
  // F20250101 10:00:00.000001 1400 tool.cpp:1917] ...
  const auto words = split(line.substr(0, line.find(']')), " ");
  return words.size() == 4 && words[0].starts_with('F') && parse_integer(words[0].substr(1)) &&
         (has_text(words[3], ".cpp:") || has_text(words[3], ".hpp:")) &&
         (contains(files, split(words[3], ".").front()) ||
          (has_text(line, "]  :: [") && has_text(line, "rocprofiler")));
}

std::optional<std::string> find_fatal_message(std::string_view log) {
  const auto lines = split(log, "\n");
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const auto& line = lines[at];
    // For a call that failed it gives the place, then the call, and then the reason.
    if (is_fatal_line_of_the_profiler(line))
      return has_text(line, "]  :: [") && at + 2 < lines.size() ? lines[at + 2] : line.substr(line.find(']') + 1);
    // The launcher refused, and never started the command. ROCm 7.0's launcher does not name itself, so there the line
    // must be the whole log and must mention a flag.
    if (line.starts_with("rocprofv3: error: ") || line.starts_with("[rocprofv3] Fatal error: ") ||
        (line.starts_with("Fatal error: ") && lines.size() == 1 && has_text(line, " --")))
      return line.substr(line.find("error: ") + std::string_view("error: ").size());
  }
  return std::nullopt;
}

}  // namespace

void refuse_profilers_abort(const aorta_outcome& outcome) {
  if (outcome.exit_code == 0 || !AORTA_HAS(&outcome, aorta_outcome, stderr_path) ||
      !is_regular_file(outcome.stderr_path))
    return;
  const auto log = open_file(outcome.stderr_path, O_RDONLY);
  const auto tail = read_before(log.get(), open_file_size(log.get()), 1U << 20U, outcome.stderr_path);

  const auto refuse = [](std::string_view reason, std::string_view advice) {
    throw sdk::Invalid(std::string(trim(text_of("the profiler aborted, not the workload ('{}'). {}",
                                                abbreviate(printable(trim(reason)), 300), advice))));
  };
  for (const auto& [message, advice] : advice_by_message) {
    if (has_text(tail, message)) refuse(message, advice);
  }
  if (const auto message = find_fatal_message(tail)) refuse(*message, "");
}

}  // namespace aorta::rocprofv3
