#pragma once

#include <array>

#include "core/trial/launcher/protocol.hpp"

namespace aorta::launch {

struct Command {
  const char* folder;  // empty for ours
  const char* program;
  char* const* argv;
  char* const* environment;
  std::array<int, 3> streams;
};

// Runs the command to its end, and returns only when none of its descendants is left. SIGCHLD, and the signals
// that end this program, must be blocked and readable from `signal_fd`.
Result supervise(const Command& command, const Request& request, int signal_fd);

}  // namespace aorta::launch
