#pragma once

#include <cstdint>

// Messages between aorta and aorta-launch, the small program that starts every command. A command inherits its
// parent's peak memory figure, so only a small parent can measure it truly.
namespace aorta::launch {

inline constexpr int socket_fd = 3;
// The helper ends the workload when aorta is killed, so `pkill -9 aorta` must not match it.
inline constexpr const char* process_name = "trial-launcher";

struct Request {
  // 0 starts a command, and comes with its stdin, stdout and stderr. Anything else is a signal for the running
  // command; if one has already been sent, the command is killed.
  std::int32_t stop_signal = 0;
  std::uint32_t argument_count = 0;
  std::int64_t timeout_ns = 0;  // 0 for none
  std::int64_t grace_ns = 0;
  // NUL-terminated strings follow: the folder to run in or nothing, the program, its arguments, then "NAME=value" to
  // set and "NAME" to remove.
  std::uint64_t payload_bytes = 0;
};

struct Result {
  std::int32_t start_error = 0;  // errno, if the command never started
  std::int32_t wait_status = 0;
  std::int64_t wall_ns = 0;
  std::int64_t user_ns = 0;
  std::int64_t system_ns = 0;
  std::int64_t peak_memory_bytes = 0;
  // The sizes of stdout and stderr when a command that was still running got its first signal.
  std::int64_t stdout_bytes_at_stop = -1;
  std::int64_t stderr_bytes_at_stop = -1;
  std::uint32_t stragglers = 0;  // processes that outlived the command and had to be ended
  std::uint16_t timed_out = 0;
  std::uint16_t stopped = 0;
};

}  // namespace aorta::launch
