#pragma once

#include "core/model/trial.hpp"
#include "core/recipe/recipe.hpp"
#include "core/store/layout.hpp"
#include "support/variables.hpp"

// How aorta talks to its hook, the package in trial/python that runs inside a user's program: by variables and files.
namespace aorta {

// Sets the variables that make Python load aorta's hook, if the trial needs it, and that tell the hook what to do.
void add_hook_variables(const Recipe& recipe, const TrialPaths& paths, std::int64_t index, Variables& env);

// Puts the hook's folder first on PYTHONPATH.
void load_hook(Variables& env);

// Warns of each of the hook's switches that is among `env`, and that changed nothing. `folder` is the trial's own.
void note_idle_switches(const Variables& env, const std::string& folder, Findings& findings);

// Once this file exists, the recorder in a profiled server opens its window.
std::string client_started_file(const TrialPaths& paths);

// The step clock writes its files there.
std::string clock_folder(const TrialPaths& paths);
// Once this file exists in the clock's folder, enough steps have been timed, and the recorder opens its window.
std::string enough_steps_file(const std::string& folder);

}  // namespace aorta
