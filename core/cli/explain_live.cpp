#include "core/cli/explain_live.hpp"

#include <filesystem>

#include "core/cli/shared_flags.hpp"
#include "core/cli/sweep_plan.hpp"
#include "core/cli/sweep_run.hpp"
#include "core/recipe/document.hpp"
#include "core/recipe/steering.hpp"
#include "core/report/explanation.hpp"
#include "core/store/manifest.hpp"
#include "core/store/snapshot.hpp"
#include "support/console.hpp"
#include "support/install.hpp"

namespace aorta {
namespace {

namespace fs = std::filesystem;

// A program whose steps aorta cannot follow is recorded for this long.
constexpr const char* seconds_without_steps = "60";
constexpr std::int64_t fresh_trials = 4;

Node choose_recorder(const Strings& command) {
  constexpr std::size_t most_script_bytes = 65536;
  const auto gpus = find_gpus();
  const auto document = read_document(installed_path("share/aorta/recorders.toml"));
  for (const auto& entry : document.require("recorder").items()) {
    const auto* pattern = entry.find("command");
    const auto fits = [&](const std::string& word) {
      const auto script = is_regular_file(word) ? try_read_file(word, most_script_bytes).value_or("") : "";
      return pattern->as_regex().found_in(word) ||
             ((script.starts_with("#!") || word.ends_with(".sh")) && pattern->as_regex().found_in(script));
    };
    if (pattern != nullptr ? std::ranges::any_of(command, fits)
                           : std::ranges::count(gpus, entry.require("gpus").as_text(), &Gpu::vendor) > 0)
      return entry;
  }
  fail(
      "'{}' does not run Python, and no GPU was found, so there is nothing to record it with. Name a collector with "
      "--collect.",
      command.front());
}

Node switches_of_sidecars(const Arguments& arguments) {
  Node all{.kind = Node::Kind::map};
  for (const auto& path : arguments.values("mitigations-file")) {
    const auto sidecar = read_document(path);
    for (const auto& entry :
         sidecar.find("switches") != nullptr ? sidecar.require("switches").members() : std::vector<Node>())
      all.put(entry.key, entry);
  }
  return all;
}

// With `ends_early`, one run times bare steps and then records. Otherwise those are two runs, each to its end.
SweepPlan plan_explanation(const Arguments& arguments, bool ends_early) {
  return plan_from_arguments(arguments, [&](Node& root) {
    const auto put = [&](const char* key, const Value& value) {
      root.put(key, Node::from_value(value, "aorta explain"));
    };
    const auto recorder = arguments.has("collect") ? Node() : choose_recorder(or_none(arguments.command));
    const bool tries = arguments.has("try");
    const auto* steps = ends_early ? recorder.find("steps") : nullptr;
    put("ticket", tries ? "try" : "explain");
    put("trials", tries ? fresh_trials : 1);
    if (const auto* collect = recorder.find("collect")) root.put("collect", *collect);
    if (steps != nullptr) root.put("steps", *steps);
    if (steps == nullptr && !arguments.has("steps")) put("timeout_per_trial", seconds_without_steps);
    if (!ends_early || (steps == nullptr && arguments.has("step-time"))) put("profile_trials", 1);
    if (!tries) return;
    if (steps == nullptr && !arguments.has("steps"))
      throw UsageError("--try needs a PyTorch program, or --steps and steps that the command prints");
    root.put("try", switches_of_sidecars(arguments));
    if (arguments.has("mitigations-file"))
      put("labels", Value::Object{{"sidecars", join(arguments.values("mitigations-file"), ":")}});
  });
}

// Below the working directory, apart from aorta's own and Python's caches.
Strings files_written_since(fs::file_time_type began) {
  constexpr std::size_t most_looked_at = 100'000;
  Strings written;
  std::error_code error;
  fs::recursive_directory_iterator entry(".", fs::directory_options::skip_permission_denied, error);
  for (std::size_t count = 0; !error && entry != fs::recursive_directory_iterator() && count < most_looked_at;
       entry.increment(error), ++count) {
    std::error_code ignored;
    const auto name = entry->path().filename();
    if (name == ".git" || name == "__pycache__" ||
        (entry->is_directory(ignored) && is_run_directory(entry->path().string()))) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored) && entry->last_write_time(ignored) >= began &&
               !fs::equivalent(entry->path(), "/dev/stdout", ignored) &&
               !fs::equivalent(entry->path(), "/dev/stderr", ignored)) {
      written.push_back(entry->path().string().substr(2));
    }
  }
  std::ranges::sort(written);
  return written;
}

[[noreturn]] void fail_unexplained(const Run& run) {
  const auto& cell = run.screened.empty() ? run.cells.front() : run.screened.front();
  const auto failed = std::ranges::find_if_not(cell.trials, &StoredTrial::is_sample);
  if (failed != cell.trials.end() && !failed->evidence.empty())
    fail("the command failed: {}. Its output is in {}.", abbreviate(failed->cause_of_failure(), 300),
         path_join(run.folder, text_of("{}/trial_{}", cell.cell.name, failed->index)));
  fail(
      "nothing was recorded that could be explained: the command gave no steps, and no GPU any work. Its output is in "
      "{}.",
      path_join(run.folder, cell.cell.name));
}

}  // namespace

int explain_command_line(const Arguments& given) {
  auto arguments = given;
  const bool tries = arguments.has("try");
  // A second explanation is asked for because something has changed, which may be in any module.
  if (!tries) arguments.flags["fresh"] = {};
  if (tries)
    show_message(
        "Trying switches runs your command many times, each for a few steps. It may write its files each time, as it "
        "would at a start.");
  const auto began = fs::file_time_type::clock::now();
  bool is_explained = false;
  bool ends_early = true;
  const auto show = [&](const Run& run, const Results& results, const Strings& files) {
    auto document = tries ? results.explanation : explain_cell(run, 0, arguments);
    // A short program ends before its recording would have begun.
    const bool may_be_short =
        ends_early && !tries && run.recipe.steps > 0 && run.has_passing_trial() && !arguments.has("steps");
    if (document.is_null() && !may_be_short) fail_unexplained(run);
    if (document.is_null()) return;
    is_explained = true;
    const auto written = tries ? files_written_since(began) : Strings();
    if (tries) document.set("files_written", written);
    print_explanation(std::move(document), results.warnings, arguments);
    if (tries)
      show_message(written.empty() ? "The trials wrote no file below this folder."
                                   : text_of("The trials wrote {}.", list_words(written, 10)));
    for (const auto& file : files) {
      if (file.ends_with(".html")) show_message("Report: " + file);
    }
  };
  for (;; ends_early = false) {
    carry_out(
        plan_explanation(arguments, ends_early), arguments, [](const Run&, const Judgement&) { return exit_ok; }, show);
    if (is_explained) return exit_ok;
    show_message("The command ended before it could be recorded, so it runs twice more: under the profiler, and bare.");
  }
}

}  // namespace aorta
