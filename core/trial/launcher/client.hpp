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

// As run_tool, for a program that takes long: it ends with all that it has started, on Ctrl-C too.
std::optional<ToolOutput> run_long_tool(const Strings& argv, double timeout_seconds);

// Why `program` cannot be run with these variables, and what to do about it; nothing if it can.
std::optional<std::string> why_not_runnable(const std::string& program, const Variables& env);

}  // namespace aorta
