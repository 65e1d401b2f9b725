#include "core/trial/ahead/held_start.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <cmath>
#include <csignal>

#include "core/trial/hook.hpp"
#include "support/free_memory.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/python.hpp"

namespace aorta {
namespace {

// A process that has imported PyTorch and Hugging Face's libraries holds about 500 MB, and with ROCm's more.
constexpr std::int64_t bytes_of_a_held_process = 1LL << 30U;
constexpr std::int64_t most_started_for_a_device = 16;
constexpr double seconds_to_load_the_hook = 20;
constexpr double seconds_to_import = 600;
constexpr double poll_seconds = 0.02;

// Python itself, with a script, and with no flag that would keep the hook from loading.
bool runs_a_script(const Cell& cell) {
  const auto& words = cell.command;
  if (words.size() < 2 || !is_python(words.front())) return false;
  const auto script = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return !contains(Strings{"-u", "-O", "-OO", "-B", "-s"}, word);
  });
  return script != words.end() && script->ends_with(".py") && !script->starts_with('-');
}

// It does not if Python is too old, or is a wrapper that sets PYTHONPATH. Nothing would then hold the script, and a
// whole wave of them would run at once.
bool loads_the_hook(Launcher& launcher, const std::string& python, const Variables& env, LaunchOptions options) {
  const auto nowhere = open_file("/dev/null", O_RDWR);
  options.streams.fill(nowhere.get());
  options.timeout = seconds_to_load_the_hook;
  const Strings probe{python, "-c", "import sys; sys.exit('aorta_hook' not in sys.modules)"};
  return launcher.run(probe, env, options).is_clean();
}

// Nothing that decides may rest on the wall time, which would lack the start.
bool is_judged_by_steps(const Recipe& recipe) {
  const auto& judging = recipe.judging;
  const auto is_of_steps = [](const std::string& metric) {
    return metric.ends_with(step_time_metric) || metric == item_rate_metric;
  };
  return (recipe.steps > 0 || (recipe.step_time_regex && !judging.fail_on_regression)) &&
         is_of_steps(judging.objective.value_or(step_time_metric)) && !judging.second_objective &&
         judging.requirements.empty() && std::ranges::count(judging.gates, wall_time_metric, &Gate::metric) == 0;
}

}  // namespace

std::size_t trials_to_start_ahead(const Recipe& recipe, const Cell& cell) {
  const bool can_wait = runs_a_script(cell) && cell.prepare.empty() && cell.launcher.empty() && cell.service.empty() &&
                        !recipe.stop_after && recipe.stdin_source != "inherit" &&
                        (recipe.scaling.is_serial() || !recipe.scaling.devices.empty()) && !recipe.scaling.on_slurm;
  if (!can_wait || (!recipe.ahead && !is_judged_by_steps(recipe))) return 1;
  // Half is left to the trial that runs.
  const auto fitting = free_memory_bytes() / 2 / bytes_of_a_held_process;
  return static_cast<std::size_t>(std::max<std::int64_t>(
      1, std::min(fitting, recipe.ahead.value_or(std::min<std::int64_t>(
                               usable_cores(), most_started_for_a_device * recipe.scaling.lanes())))));
}

bool HeldStart::start(Launcher& launcher, const Strings& argv, Variables env, LaunchOptions options) {
  if (::mkfifo(path_join(folder_.path(), "go").c_str(), 0600) != 0) return false;
  load_hook(env);
  if (!loads_the_hook(launcher, argv.front(), env, options)) return false;
  set_variable(env, {"AORTA_HOLD_FOLDER", folder_.path()});
  // Imports that outlast the timeout must meet it in a normal start.
  const double patience = std::min(seconds_to_import, std::exchange(options.timeout, std::nullopt).value_or(HUGE_VAL));
  launcher.start(argv, env, options);
  for (const double began = monotonic_seconds(); !path_exists(path_join(folder_.path(), "held"));) {
    throw_if_interrupted();
    if (!launcher.ends_within(poll_seconds) && monotonic_seconds() < began + patience) continue;
    launcher.stop(SIGKILL);
    return false;
  }
  return true;
}

// The process waits until the pipe has a writer.
void HeldStart::let_go() { gate_ = open_file(path_join(folder_.path(), "go"), O_RDWR); }

}  // namespace aorta
