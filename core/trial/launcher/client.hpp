#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "core/model/ending.hpp"
#include "support/helper_process.hpp"
#include "support/process.hpp"
#include "support/variables.hpp"

namespace aorta {

struct LaunchOptions {
  std::array<int, 3> streams;  // stdin, stdout, stderr
  std::optional<double> timeout;
  double grace;
  // Called every `watch_interval` seconds while the command runs; true stops it.
  std::function<bool()> watch{};
  double watch_interval = 1e9;
  bool forwards_sigint = true;  // otherwise Ctrl-C sends SIGTERM
  std::string folder{};         // to run in, if not the working directory
};

// Runs commands through aorta-launch, one at a time.
class Launcher {
 public:
  Launcher();
  // Every command, and all that it starts, descends from this process.
  pid_t pid() const { return helper_.pid(); }

  // On Ctrl-C or SIGTERM it forwards the signal, waits for the command to go, and throws Interrupted.
  Ending run(const Strings& argv, const Variables& env, const LaunchOptions& options);

  // The parts of `run`, for a command that goes on while aorta does something else.
  void start(const Strings& argv, const Variables& env, const LaunchOptions& options);
  Ending watch(const LaunchOptions& options);
  bool ends_within(double seconds) const;
  // Waits for its end.
  Ending finish();
  // Sends the signal, and SIGKILL after the grace period or at another Ctrl-C.
  Ending stop(int signal);

 private:
  void send_stop(int signal);

  HelperProcess helper_;
  std::string program_;
  Variables env_;
  bool was_stopped_ = false;
};

// As run_tool, for a program that takes long: it ends with all that it has started, on Ctrl-C too.
std::optional<ToolOutput> run_long_tool(const Strings& argv, double timeout_seconds);

// How to name from here a program that is to run in `folder`.
std::string in_folder(const std::string& folder, const std::string& program);

// Why `program` cannot be run with these variables, and what to do about it; nothing if it can.
std::optional<std::string> why_not_runnable(const std::string& program, const Variables& env);

}  // namespace aorta
