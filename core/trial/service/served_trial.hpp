#pragma once

#include "core/trial/classify/classifier.hpp"
#include "core/trial/service/keeper.hpp"

namespace aorta {

// One trial of a cell that has a service.
class ServedTrial {
 public:
  // Runs an untimed command with that log, and says what went wrong if it fails.
  using Hook = std::function<std::optional<std::string>(const char* name, const WrappedCommand& command,
                                                        const std::string& log)>;

  ServedTrial(const Recipe& recipe, ServiceKeeper& keeper, const Cell& cell, const TrialPaths& paths,
              TrialResult& trial, bool has_profilers, Hook run_hook);

  // Gets a server ready, warms it up and prepares it. Returns the client.
  WrappedCommand begin_pass(Classifier& classifier, Collectors::Session& session, const Variables& env,
                            std::uint32_t pass);
  pid_t server_root() const { return server_->root(); }
  bool is_down() const { return server_->failure() || server_->death(); }
  // Adds what became of the server to the client's findings.
  void judge_server(Classifier& classifier, std::uint32_t pass, Findings& findings);
  // In place of Session::finish.
  std::optional<std::string> end_pass(Collectors::Session& session, const Ending& ending, std::uint32_t pass,
                                      const std::string& stderr_path);

 private:
  void warm_up(const Variables& env);

  const Recipe& recipe_;
  ServiceKeeper& keeper_;
  const Cell& cell_;
  const TrialPaths& paths_;
  TrialResult& trial_;
  bool profiles_server_;
  Hook run_hook_;
  Server* server_ = nullptr;
  std::vector<std::int64_t> started_ns_;
};

}  // namespace aorta
