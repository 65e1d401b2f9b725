#include "core/trial/ranks/launchers.hpp"

#include <array>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/variables.hpp"

namespace aorta {
namespace {

LauncherKind kind_of_word(const std::string& word) {
  const auto name = base_name(word);
  if (name == "torchrun" || name == "torch.distributed.run") return LauncherKind::torchrun;
  if (name == "srun") return LauncherKind::srun;
  // Debian has mpirun.openmpi, and MPICH has mpiexec.hydra.
  const bool is_mpi = contains(std::array{"mpirun", "mpiexec", "orterun", "prterun"}, name.substr(0, name.find('.')));
  return is_mpi && !name.ends_with(".sh") && !name.ends_with(".py") ? LauncherKind::mpi : LauncherKind::other;
}

// Removes torchrun's own switch, in any of its spellings, and says whether it was there.
bool take_switch(Strings& launcher, const Strings& spellings) {
  const auto is_torchrun = [](const std::string& word) { return kind_of_word(word) == LauncherKind::torchrun; };
  const auto own_flags = std::find_if(launcher.rbegin(), launcher.rend(), is_torchrun).base();
  const auto found = std::find_first_of(own_flags, launcher.end(), spellings.begin(), spellings.end());
  if (found == launcher.end()) return false;
  launcher.erase(found);
  return true;
}

// A guess, good enough for a hint: the first word that can be run and is not a flag's value.
std::size_t start_of_program(const Strings& command, std::size_t from) {
  constexpr std::array take_a_name{"-p",     "--partition", "-A",         "--account",    "-J",        "--job-name",
                                   "-w",     "-H",          "--host",     "-host",        "-x",        "-C",
                                   "-q",     "--qos",       "--hostfile", "-hostfile",    "--role",    "--bind-to",
                                   "--rdzv", "--map-by",    "--rdzv-id",  "-machinefile", "--rdzv_id", "--nodelist"};
  const bool has_modules = kind_of_word(command[from - 1]) == LauncherKind::torchrun;
  for (auto at = from; at < command.size(); ++at) {
    const auto& word = command[at];
    const auto& before = command[at - 1];
    if (word.starts_with('-') || contains(take_a_name, before) || kind_of_word(word) != LauncherKind::other) continue;
    const bool is_module = has_modules && (before == "-m" || before == "--module");
    if (is_module || word.ends_with(".py") || word.starts_with("./") || find_program(word, search_path({}))) return at;
  }
  return command.size();
}

// It may follow a program that only runs its arguments, as in `env A=1 mpirun` or `python -m torch.distributed.run`.
std::optional<std::size_t> position_of_launcher(const Strings& command) {
  const auto first = base_name(command.front());
  const bool runs_arguments =
      contains(std::array{"env", "time", "timeout", "nice", "nohup", "numactl", "stdbuf", "taskset"}, first);
  for (std::size_t at = 0; at < command.size(); ++at) {
    const auto& word = command[at];
    if (word.starts_with('-') || has_text(word, "=") || kind_of_word(word) == LauncherKind::other) continue;
    if (at == 0 || runs_arguments || (command[at - 1] == "-m" && word == "torch.distributed.run")) return at;
  }
  return std::nullopt;
}

}  // namespace

LauncherKind launcher_kind(const Strings& launcher) {
  auto kind = LauncherKind::other;
  for (const auto& word : launcher) {
    if (word.starts_with('-') || has_text(word, "=")) continue;
    if (kind_of_word(word) != LauncherKind::other) kind = kind_of_word(word);
  }
  return kind;
}

LaunchForm launch_form(Strings launcher, Strings command) {
  if (launcher_kind(launcher) != LauncherKind::torchrun) return {std::move(launcher), std::move(command)};
  if (launcher.back() == "--") launcher.pop_back();  // a switch is added below
  const bool no_python = take_switch(launcher, {"--no-python", "--no_python"});
  const bool is_module = take_switch(launcher, {"-m", "--module"});
  const bool runs_path = take_switch(launcher, {"--run-path", "--run_path"});
  const auto& first = command.front();
  const bool is_script = first.ends_with(".py") || (is_regular_file(first) && !is_executable_file(first));
  if (no_python || (!is_module && !runs_path && !is_script)) {
    launcher.emplace_back("--no_python");  // the spelling that every version takes
    return {std::move(launcher), std::move(command)};
  }
  if (is_module) command.insert(command.begin(), "-m");
  command.insert(command.begin(), "-u");  // as torchrun does
  return {std::move(launcher), std::move(command), true};
}

std::optional<std::string> as_launcher_flags(const Strings& command) {
  const auto launcher = position_of_launcher(command);
  if (!launcher) return std::nullopt;
  const auto program = command.begin() + static_cast<std::ptrdiff_t>(start_of_program(command, *launcher + 1));
  if (program == command.end()) return text_of("--launcher '{} ITS_FLAGS' -- COMMAND", command[*launcher]);
  return text_of("--launcher {} -- {}", shell_words({shell_words({command.begin(), program})}),
                 shell_words({program, command.end()}));
}

bool changes_folder(const Strings& launcher) {
  return std::ranges::any_of(launcher, [](const std::string& word) {
    return contains(std::array{"-wdir", "--wdir", "-wd", "--wd", "-D", "--chdir"}, word.substr(0, word.find('=')));
  });
}

std::optional<std::string> clash_on_one_host(const Strings& command) {
  if (!position_of_launcher(command)) return std::nullopt;
  const auto any_word = [&](const auto& fits) { return std::ranges::any_of(command, fits); };
  const auto kind = launcher_kind(command);
  const auto frees_port = [](const std::string& word) { return word == "--standalone" || word.ends_with(":0"); };
  if (kind == LauncherKind::torchrun && !any_word(frees_port))
    return "torchrun jobs on one host all want the same port, and only one can start. Give torchrun --standalone.";
  const auto sets_binding = [](const std::string& word) { return has_text(word, "bind") || has_text(word, "-cpu-"); };
  if (kind == LauncherKind::mpi && !any_word(sets_binding))
    return "Open MPI binds all jobs on one host to the same cores, which slows them. Give it --bind-to none.";
  return std::nullopt;
}

}  // namespace aorta
