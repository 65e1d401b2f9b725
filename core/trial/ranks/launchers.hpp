#pragma once

#include <optional>

#include "core/trial/ranks/rank_variables.hpp"
#include "support/text.hpp"

// What aorta knows of the launchers' command lines.
namespace aorta {

// Of the innermost launcher, which is the one that starts the ranks: `srun torchrun` is torchrun.
LauncherKind launcher_kind(const Strings& launcher);

// A launcher and a command, rearranged so that aorta can stand between the two.
struct LaunchForm {
  Strings launcher;
  Strings command;
  // torchrun's script form: the launcher takes a Python script, and the command lacks its first word, the interpreter.
  bool takes_script = false;
};

LaunchForm launch_form(Strings launcher, Strings command);

// If the command starts with a launcher: the same command as aorta's flags, "--launcher 'mpirun -n 4' -- ./app".
std::optional<std::string> as_launcher_flags(const Strings& command);

// Whether the ranks start in another folder than the launcher does.
bool changes_folder(const Strings& launcher);

// If the command starts with a launcher: how its jobs would hinder each other when run at once, and what to do.
std::optional<std::string> clash_on_one_host(const Strings& command);

}  // namespace aorta
