#pragma once

#include "support/fields.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace aorta {

// How much a command had written at some moment.
struct LogSizes {
  std::uint64_t stdout_bytes = UINT64_MAX;
  std::uint64_t stderr_bytes = UINT64_MAX;

  void fields(Fields& field) {
    field("stdout_bytes", stdout_bytes);
    field("stderr_bytes", stderr_bytes);
  }
};

// How a command ended.
struct Ending {
  std::optional<std::string> start_error;
  // The exit status, or minus the signal number. As upstream: -1 on a timeout; 127, 126 or 1 if it never started.
  int exit_code = 0;
  bool timed_out = false;
  bool stopped_by_watch = false;
  bool had_enough_steps = false;  // so aorta ended it, which counts as a clean exit
  std::int64_t wall_ns = 0;
  std::int64_t user_ns = 0;
  std::int64_t system_ns = 0;
  std::int64_t peak_memory_bytes = 0;
  std::uint32_t stragglers = 0;
  // Set if aorta ended it. What follows in its logs is its answer to the signal, such as torchrun's traceback.
  std::optional<LogSizes> logs_at_stop;

  double wall_seconds() const { return static_cast<double>(wall_ns) / 1e9; }
  bool is_clean() const { return exit_code == 0 && !timed_out; }
  // "exited with status 3"
  std::string describe() const;
};

}  // namespace aorta
