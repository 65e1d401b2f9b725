#include "core/trial/hook.hpp"

#include <filesystem>

#include "support/files.hpp"
#include "support/install.hpp"

namespace aorta {

void add_hook_variables(const Recipe& recipe, const TrialPaths& paths, std::int64_t index, Variables& env) {
  const bool marks_operators = recipe.reading.operators && !recipe.runs_bare(index);
  const bool uses_clock = recipe.uses_step_clock(index);
  if (marks_operators) set_variable(env, {"AORTA_OPERATOR_RANGES", "1"});
  if (uses_clock) set_variable(env, {"AORTA_CLOCK_FOLDER", clock_folder(paths)});
  // Python would otherwise hold back what it prints into a file.
  if (recipe.steps > 0) set_variable(env, {"PYTHONUNBUFFERED", "1"});
  if (uses_clock && recipe.steps > 0 && !recipe.step_time_regex)
    set_variable(env, {"AORTA_RECORD_AFTER_FILE", enough_steps_file(clock_folder(paths))});
  if (recipe.service && recipe.service->is_profiled && !recipe.runs_bare(index))
    set_variable(env, {"AORTA_RECORD_AFTER_FILE", client_started_file(paths)});
  if (recipe.steering.switches) set_variable(env, {"AORTA_TRYING", "1"});
  if (recipe.steering.switches && !effective_value(env, "PYTHONHASHSEED")) set_variable(env, {"PYTHONHASHSEED", "0"});
  const auto is_a_switch = [](const Variable& variable) { return variable.name.starts_with(hook_switch_prefix); };
  if (marks_operators || uses_clock || std::ranges::any_of(env, is_a_switch)) load_hook(env);
}

void note_idle_switches(const Variables& env, const std::string& folder, Findings& findings) {
  for (const auto& [variable, value] : env) {
    if (!variable.starts_with(hook_switch_prefix) || !value) continue;
    const auto name = lower(variable.substr(hook_switch_prefix.size()));
    std::error_code ignored;
    if (!std::filesystem::remove(path_join(folder, ".switched-" + name), ignored))
      findings.warnings.push_back(std::string(idle_switch_prefix) + name);
  }
}

void load_hook(Variables& env) {
  const auto theirs = effective_value(env, "PYTHONPATH").value_or("");
  set_variable(env, {"PYTHONPATH", installed_path("share/aorta/python") + (theirs.empty() ? "" : ":" + theirs)});
}

std::string client_started_file(const TrialPaths& paths) { return paths.logs_folder + "/.client-started"; }

std::string clock_folder(const TrialPaths& paths) { return paths.logs_folder + "/.step-clock"; }
std::string enough_steps_file(const std::string& folder) { return folder + "/record"; }

}  // namespace aorta
