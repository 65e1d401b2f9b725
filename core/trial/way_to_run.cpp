#include "core/trial/way_to_run.hpp"

#include "core/trial/service/keeper.hpp"

namespace aorta {

WrappedCommand TrialContext::placed(const Strings& argv) const {
  return with_placeholder({argv, env}, artifacts_placeholder, paths.logs_folder);
}

std::optional<std::string> WayToRun::prepare() {
  if (context_.cell.prepare.empty()) return std::nullopt;
  return context_.run_hook("prepare", context_.placed(context_.cell.prepare), "prepare.log");
}

std::optional<std::string> WayToRun::end_pass(const Ending& ending, std::uint32_t pass, const std::string& stderr_log) {
  return context_.session.finish(context_.cell, ending, pass, stderr_log);
}

WrappedCommand PlainTrial::begin_pass(std::uint32_t pass) {
  const auto bare = context().placed(context().cell.command);
  auto command = context().session.wrap(bare, pass, false);
  if (command.refusal) return command;
  context().trial.argv = command.argv;
  context().trial.profiled |= command.argv != bare.argv || command.env != bare.env;
  return command;
}

}  // namespace aorta
