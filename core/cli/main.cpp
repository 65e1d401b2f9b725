#include <fcntl.h>

#include <csignal>

#include "core/cli/completion.hpp"
#include "core/cli/help.hpp"
#include "core/host/worker/operations.hpp"
#include "core/sweep/bisect/worktrees.hpp"
#include "core/sweep/slurm/task.hpp"
#include "core/trial/ranks/rank_process.hpp"
#include "support/install.hpp"
#include "support/interrupt.hpp"

namespace aorta {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands{explain_command(), apply_command(), sweep_run_command(), sweep_report_command(),
                                sweep_status_command()};
  for (const auto& group : {sweep_list_commands(),
                            {analyze_command(), compare_command(), bisect_command(), history_command()},
                            {attach_command(), metrics_command(), roofline_command()},
                            plugins_commands(),
                            {doctor_command(), check_gpu_command(), bundle_command()}}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  return commands;
}

// A short form, and ROCm/aorta's older spellings.
void expand_aliases(Strings& words) {
  if (!words.empty() && words[0] == "run") words.insert(words.begin(), "sweep");
  if (words.empty() || (words[0] != "probe" && words[0] != "triage")) return;
  const auto alias = std::exchange(words[0], "sweep");
  if (alias == "probe") {
    const auto flags_end = std::ranges::find(words, "--");
    const auto listing = std::find(words.begin(), flags_end, "--list-patterns");
    const bool lists = listing != flags_end;
    if (lists) words.erase(listing);
    words.insert(words.begin() + 1, lists ? "list-patterns" : "run");
  }
  show_message(text_of("note: `aorta {}` is a deprecated alias; use `aorta sweep {}`", alias,
                       words.size() > 1 ? words[1] : "run"));
}

int run_command(const Command& command, const Strings& words) {
  // A file size limit must end in a message, not in sudden death. The plugin worker inherits this.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  try {
    const auto arguments = parse_arguments(command, words);
    if (!arguments.has("help")) return command.run(arguments);
    print(help_text(command));
    return exit_ok;
  } catch (const UsageError& error) {
    show_error(text_of("{}\nSee `aorta {} --help`.", error.what(), command.name));
    return exit_usage;
  }
}

// The answer, if `words` ask about aorta itself. The build and the shells ask in words that start with "__".
std::optional<std::string> self_description(const Strings& words) {
  if (words == Strings{"--version"}) return text_of("aorta {}\n", aorta_version());
  if (words == Strings{"__manual"}) return manual_page(all_commands());
  if (!words.empty() && words[0] == "__complete") return completions(all_commands(), {words.begin() + 1, words.end()});
  return std::nullopt;
}

// The slip may be in either word of a command, or one of them may be missing.
std::string suggest_command(const std::string& group, const std::string& word, const std::string& next,
                            const Strings& names) {
  const auto distance = [&](const std::string& name) {
    const auto last = name.substr(name.rfind(' ') + 1);
    return std::min({2 * edit_distance(lower(group + word), name), 2 * edit_distance(lower(word + " " + next), name),
                     2 * edit_distance(lower(word), last) + 1,
                     group.empty() ? 2 * edit_distance(lower(word), name.substr(0, name.find(' '))) + 1 : SIZE_MAX});
  };
  const auto& nearest = *std::ranges::min_element(names, {}, distance);
  return distance(nearest) <= (word.size() > 3 ? 5U : 3U) ? text_of(" Did you mean '{}'?", nearest)
                                                          : did_you_mean(group + word, names);
}

int dispatch_command(Strings words) {
  if (words == Strings{"__worker"}) return serve_plugin_calls();
  if (!words.empty() && words[0] == "__rank") return become_rank({words.begin() + 1, words.end()});
  if (words.size() == 2 && words[0] == "__janitor") return remove_worktrees_later(words[1]);
  if (words.size() == 2 && words[0] == "__job") return run_slurm_task(words[1]);
  if (const auto text = self_description(words)) {
    print(*text);
    return exit_ok;
  }
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  expand_aliases(words);
  const auto commands = all_commands();
  Strings names;
  for (const auto& command : commands) {
    const auto name = split(names.emplace_back(command.name), " ");
    if (words.size() >= name.size() && std::equal(name.begin(), name.end(), words.begin())) {
      return run_command(command, {words.begin() + std::ssize(name), words.end()});
    }
  }

  const bool in_group = !words.empty() && (words[0] == "sweep" || words[0] == "plugins");
  const auto group = in_group ? words[0] + " " : "";
  const auto word = words.size() > (in_group ? 1U : 0U) ? words[in_group ? 1 : 0] : "";
  if (word == "--help" || word == "-h") {
    print(overview_text(commands, group));
    return exit_ok;
  }
  const auto hint = word.empty() ? "" : suggest_command(group, word, words.size() > 1 ? words[1] : "", names);
  show_error(word.empty() ? "expected a command" : text_of("unknown command '{}{}'.{}", group, word, hint));
  for (const auto& line : split(hint.empty() ? command_list(commands, group) : "See `aorta --help`.", "\n"))
    show_message(line);
  return exit_usage;
}

// A daemon may start us with a standard stream closed, whose number a log file would then take. It may also have
// SIGCHLD ignored, which would hide how helpers ended.
void repair_inherited_state() {
  for (int fd = 0; fd < 3; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  (void)std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace
}  // namespace aorta

int main(int argc, char** argv) {
  try {
    aorta::repair_inherited_state();
    const int status = aorta::dispatch_command({argv + 1, argv + argc});
    if (status != aorta::exit_ok || !aorta::output_was_lost()) return status;
    aorta::show_error("the standard output was closed before all of it was written");
  } catch (const aorta::Interrupted&) {
    aorta::show_error("interrupted");
  } catch (const std::exception& error) {
    aorta::show_error(error.what());
  }
  return aorta::exit_error;
}
