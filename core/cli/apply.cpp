#include <unistd.h>
#include <csignal>

#include "core/cli/command.hpp"
#include "core/recipe/mitigations.hpp"
#include "core/trial/hook.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

int run_apply_command(const Arguments& arguments) {
  auto command = or_none(arguments.command);
  if (command.empty()) throw UsageError("there is no command to run. Put it after --.");
  Registry registry;
  for (const auto& path : arguments.values("mitigations-file")) registry.add_sidecar(path);
  Variables env;
  for (const auto& name : split(arguments.words.front(), ",")) {
    for (const auto& variable : registry.mitigation(Node::from_value(name, "aorta apply")).env)
      set_variable(env, variable);
  }
  if (std::ranges::any_of(env, [](const Variable& each) { return each.name.starts_with(hook_switch_prefix); }))
    load_hook(env);
  if (const auto problem = why_not_runnable(command.front(), env)) fail("{}", *problem);
  // NOLINTBEGIN(concurrency-mt-unsafe): there is only one thread
  for (const auto& [name, value] : env) value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
  // NOLINTEND(concurrency-mt-unsafe)
  std::vector<char*> argv;
  for (auto& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  ::execvp(argv.front(), argv.data());
  fail_errno("run", command.front());
}

}  // namespace

Command apply_command() {
  return {"apply",
          "SWITCH,... -- COMMAND...",
          1,
          1,
          "Run a command, once and to its end, with the switches that aorta explain --try kept",
          {{{"mitigations-file", "FILE", "A JSON sidecar that defines more switches", true}}},
          {"aorta apply loader_workers,tf32 -- python train.py"},
          run_apply_command,
          true};
}

}  // namespace aorta
