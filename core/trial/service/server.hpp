#pragma once

#include <csignal>

#include "core/recipe/service.hpp"
#include "core/trial/classify/log_scan.hpp"
#include "core/trial/collectors.hpp"
#include "core/trial/launcher/client.hpp"

namespace aorta {

inline constexpr const char* service_log_suffix = ".service.log";

// One life of a service. It ends with its whole tree when this does, or when aorta is killed.
class Server {
 public:
  // Returns once it is ready, or has failed. Its whole logs go to `folder`. With `earlier_failure`, it fails
  // for that reason without being started.
  Server(const ServiceSettings& settings, const WrappedCommand& command, const LaunchOptions& options, int port,
         const std::string& folder, const std::optional<std::string>& earlier_failure);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  int port() const { return port_; }
  pid_t root() const { return launcher_.pid(); }
  // Why a collector cannot attach to it, so that it was not started.
  const std::optional<std::string>& refusal() const { return refusal_; }
  // Why it never got ready.
  const std::optional<std::string>& failure() const { return failure_; }
  // Set if it was stopped for that. None of its output is then skipped.
  std::optional<LogSizes> logs_at_stop() const { return logs_at_stop_; }
  // How it ended, if it has done so unasked, or does within `seconds`.
  const std::optional<Ending>& death(double seconds = 0);
  // How it ended, whether now or before.
  Ending stop(int signal = SIGTERM);

  // Its whole logs, the first time that this is called.
  std::optional<Logs> take_start_up_logs();
  // What it has written so far belongs to no trial.
  void skip_output();
  // Appends what it has written since then to these logs.
  void copy_output(const Logs& logs) const;
  const std::string& stderr_path() const { return paths_[1]; }

 private:
  std::optional<std::string> wait_until_ready(const ServiceSettings& settings);

  int port_;
  std::array<std::string, 2> paths_;
  std::array<UniqueFd, 2> logs_;
  std::array<std::uint64_t, 2> skipped_{};
  std::optional<LogSizes> logs_at_stop_;
  Launcher launcher_;
  bool is_running_ = false;
  bool start_up_was_taken_ = false;
  std::optional<std::string> refusal_;
  std::optional<std::string> failure_;
  std::optional<Ending> death_;
};

}  // namespace aorta
