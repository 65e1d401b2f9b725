#pragma once

#include <map>
#include "core/recipe/recipe.hpp"
#include "core/trial/service/server.hpp"

namespace aorta {

// Holds the one server of a trial runner, for as long as trials may share it.
class ServiceKeeper {
 public:
  explicit ServiceKeeper(const Recipe& recipe) : recipe_(recipe) {}

  // Puts the profilers around a server's command.
  using Wrap = std::function<WrappedCommand(WrappedCommand)>;

  // The server for this trial, which may have failed to start. One that is wrapped is the trial's own.
  Server& server_for(const Cell& cell, std::int64_t round, const Variables& env, const std::string& trial_folder,
                     const Wrap& wrap);
  // The next trial gets another server.
  void stop_sharing() { key_.reset(); }
  // True once for each cell that a server meets.
  bool is_new_to(const Cell& cell) { return clients_.insert(cell.name).second; }

 private:
  bool can_share(const Cell& cell, std::int64_t round);

  const Recipe& recipe_;
  std::optional<Server> server_;
  std::optional<std::string> key_;  // none if it is not to be shared
  std::int64_t round_ = 0;
  std::set<std::string> clients_;
  std::map<std::string, std::optional<std::string>> never_ready_;  // by key; each is waited for only once
};

// Replaces a placeholder in the words and in the variables' values.
WrappedCommand with_placeholder(WrappedCommand command, std::string_view placeholder, const std::string& value);
// The same for {port}, and sets AORTA_PORT.
WrappedCommand with_port(WrappedCommand command, int port);

}  // namespace aorta
