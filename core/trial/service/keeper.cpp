#include "core/trial/service/keeper.hpp"

#include <fcntl.h>

#include "core/trial/service/network.hpp"

namespace aorta {

// One that never got ready is shared too, so that its cells do not each wait for it.
bool ServiceKeeper::can_share(const Cell& cell, std::int64_t round) {
  const auto restart = or_none(recipe_.service).restart;
  if (!server_ || key_ != cell.server_key() || restart == Restart::trial) return false;
  return (round == round_ || restart == Restart::never) && (server_->failure() || !server_->death());
}

Server& ServiceKeeper::server_for(const Cell& cell, std::int64_t round, const Variables& env,
                                  const std::string& trial_folder, const Wrap& wrap) {
  if (!wrap && can_share(cell, round) && server_) return *server_;
  server_.reset();
  clients_.clear();
  key_ = wrap ? std::nullopt : std::optional(cell.server_key());
  round_ = round;
  const int port = free_port();
  auto command = with_port(with_placeholder({cell.service, env}, artifacts_placeholder, trial_folder), port);
  if (wrap) command = wrap(std::move(command));
  // Python holds back what it prints to a file, and with it the line that says that it is ready.
  if (!effective_value(command.env, "PYTHONUNBUFFERED")) set_variable(command.env, {"PYTHONUNBUFFERED", "1"});
  constexpr double time_to_write_a_profile = 120;
  const double grace = std::max(recipe_.grace, wrap ? time_to_write_a_profile : 0);
  const auto no_input = open_file("/dev/null", O_RDONLY);
  auto& earlier_failure = never_ready_[cell.server_key()];
  auto& server = server_.emplace(or_none(recipe_.service), command,
                                 LaunchOptions{.streams = {no_input.get()}, .grace = grace, .folder = cell.folder},
                                 port, trial_folder + "/service", earlier_failure);
  if (server.failure() && !server.death() && server.logs_at_stop()) earlier_failure = server.failure();
  return server;
}

WrappedCommand with_placeholder(WrappedCommand command, std::string_view placeholder, const std::string& value) {
  const auto fill = [&](std::string& text) {
    for (auto at = text.find(placeholder); at != std::string::npos; at = text.find(placeholder, at)) {
      // ${name} is a variable of the command's own shell.
      const bool is_ours = at == 0 || text[at - 1] != '$';
      if (is_ours) text.replace(at, placeholder.size(), value);
      at += is_ours ? value.size() : 1;
    }
  };
  std::ranges::for_each(command.argv, fill);
  for (auto& variable : command.env) {
    if (variable.value) fill(*variable.value);
  }
  return command;
}

WrappedCommand with_port(WrappedCommand command, int port) {
  set_variable(command.env, {"AORTA_PORT", port_placeholder});
  return with_placeholder(std::move(command), port_placeholder, std::to_string(port));
}

}  // namespace aorta
