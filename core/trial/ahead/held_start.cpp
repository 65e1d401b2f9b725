#include "core/trial/ahead/held_start.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <csignal>

#include "core/trial/steps/step_watch.hpp"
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

std::optional<std::int64_t> number_in(const std::string& path, const char* pattern) {
  const auto text = try_read_file(path).value_or("");
  const auto match = Regex(pattern).search(text);
  return match ? parse_integer(match->groups[1].value_or("")) : std::nullopt;
}

// On the machine, and within the limits of this process's control group and of those above it.
std::int64_t free_memory_bytes() {
  auto bytes = 1024 * number_in("/proc/meminfo", R"(MemAvailable:\s*(\d+))").value_or(0);
  const auto limit_by = [&](const std::string& folder, const char* most, const char* anonymous) {
    if (const auto limit = number_in(path_join(folder, most), R"(^(\d+))"))
      bytes = std::min(bytes, *limit - number_in(folder + "/memory.stat", anonymous).value_or(0));
  };
  for (const auto& line : split(try_read_file("/proc/self/cgroup").value_or(""), "\n")) {
    for (auto group = line.substr(line.rfind(':') + 1); group.starts_with('/');
         group = group == "/" ? "" : parent_folder(group)) {
      if (line.starts_with("0::")) limit_by("/sys/fs/cgroup" + group, "memory.max", R"((?m)^anon (\d+))");
      if (has_text(line, ":memory:"))
        limit_by("/sys/fs/cgroup/memory" + group, "memory.limit_in_bytes", R"((?m)^total_rss (\d+))");
    }
  }
  return bytes;
}

// Python itself, with a script, and with no flag that would keep the hook from loading.
bool runs_a_script(const Cell& cell) {
  const auto& words = cell.command;
  if (words.size() < 2 || !is_python(words.front())) return false;
  const auto script = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return !contains(Strings{"-u", "-O", "-OO", "-B", "-s"}, word);
  });
  return script != words.end() && script->ends_with(".py") && !script->starts_with('-');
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
  set_variable(env, {"AORTA_HOLD_FOLDER", folder_.path()});
  load_hook(env);
  options.timeout.reset();
  launcher.start(argv, env, options);
  for (const double began = monotonic_seconds(); !path_exists(path_join(folder_.path(), "held"));) {
    throw_if_interrupted();
    const double patience =
        path_exists(path_join(folder_.path(), "started")) ? seconds_to_import : seconds_to_load_the_hook;
    if (!launcher.ends_within(poll_seconds) && monotonic_seconds() < began + patience) continue;
    launcher.stop(SIGKILL);
    return false;
  }
  return true;
}

// The process waits until the pipe has a writer.
void HeldStart::let_go() { gate_ = open_file(path_join(folder_.path(), "go"), O_RDWR); }

}  // namespace aorta
