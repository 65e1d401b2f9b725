#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "support/helper_process.hpp"
#include "support/variables.hpp"

namespace aorta {

// How a command ended.
struct Ending {
  std::optional<std::string> start_error;
  // The exit status, or minus the signal number. As upstream: -1 on a timeout; 127, 126 or 1 if it never started.
  int exit_code = 0;
  bool timed_out = false;
  bool stopped_by_watch = false;
  std::int64_t wall_ns = 0;
  std::int64_t user_ns = 0;
  std::int64_t system_ns = 0;
  std::int64_t peak_memory_bytes = 0;
  std::uint32_t stragglers = 0;

  double wall_seconds() const { return static_cast<double>(wall_ns) / 1e9; }
  bool is_clean() const { return exit_code == 0 && !timed_out; }
  // "exited with status 3"
  std::string describe() const;
};

// As the worker takes it, for a collector's aorta_outcome.
Value describe_ending(const Ending& ending, const Strings& command);

struct LaunchOptions {
  std::array<int, 3> streams;  // stdin, stdout, stderr
  std::optional<double> timeout;
  double grace;
  // Called every `watch_interval` seconds while the command runs; true stops it.
  std::function<bool()> watch{};
  double watch_interval = 1e9;
  bool forwards_sigint = true;  // otherwise Ctrl-C sends SIGTERM
};

// Runs commands through aorta-launch, one at a time.
class Launcher {
 public:
  Launcher();
  // Every command, and all that it starts, descends from this process.
  pid_t pid() const { return helper_.pid(); }

  // On Ctrl-C or SIGTERM it forwards the signal, waits for the command to go, and throws Interrupted.
  Ending run(const Strings& argv, const Variables& env, const LaunchOptions& options);

 private:
  void send_start(const Strings& argv, const Variables& env, const LaunchOptions& options);
  void send_stop(int signal);

  HelperProcess helper_;
};

// Why `program` cannot be run with these variables, and what to do about it; nothing if it can.
std::optional<std::string> why_not_runnable(const std::string& program, const Variables& env);

}  // namespace aorta
