#include "core/cli/recorded_input.hpp"
#include "core/cli/stored_input.hpp"
#include "core/judge/judge.hpp"
#include "core/recipe/document.hpp"
#include "core/report/document.hpp"
#include "core/report/reporting.hpp"
#include "core/report/terminal.hpp"
#include "core/report/words/whole_run.hpp"
#include "core/store/cell_file.hpp"
#include "core/store/layout.hpp"
#include "core/store/summary_file.hpp"
#include "core/store/two_runs.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

Analysis analyze_side(const std::string& path, const Arguments& arguments, PluginContext& context) {
  auto reading = reading_of_flags(arguments);
  reading.timeline = reading.recorded_operators = reading.diagnosis = true;
  reading.critical_path = false;
  return analyze_input({path}, arguments, context, {}, reading);
}

// Each file or folder directly in `folder` is one trial.
Run load_each(const std::string& folder, const Arguments& arguments, PluginContext& context) {
  if (!is_folder(folder)) fail("--each needs a folder with one recording in it for each trial, and {} is none", folder);
  std::optional<Run> run;
  Strings left_out;
  auto names = list_folder(folder);
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::ranges::sort(names);
  for (const auto& name : names) {
    const auto path = path_join(folder, name);
    try {
      const auto analysis = analyze_side(path, arguments, context);
      if (analysis.summary.kernels_before_filter == 0 && analysis.summary.scalars.empty()) fail("it holds no kernel");
      if (run) add_trial(*run, analysis);
      if (!run) run = run_of_analysis(analysis, folder);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      left_out.push_back(text_of("{} is not counted as a trial: {}", path, error.what()));
    }
  }
  if (!run) fail("{} holds no recording. {}", folder, abbreviate(join(left_out, "\n"), 1500));
  std::ranges::move(left_out, std::back_inserter(run->warnings));
  return std::move(*run);
}

// A file from Google Benchmark or pytest-benchmark, or with --each a folder of them.
std::optional<Run> load_benchmarks(const std::string& path, const Arguments& arguments) {
  std::vector<std::vector<Benchmark>> files;
  for (const auto& file :
       arguments.has("each") && is_folder(path) ? list_files(path, FileLinks::follow) : Strings{path}) {
    if (auto benchmarks = read_benchmarks(file); !benchmarks.empty()) files.push_back(std::move(benchmarks));
  }
  return files.empty() ? std::nullopt : std::optional(run_of_benchmarks(files, path));
}

// A run directory, its summary, one cell of it, or raw profiler output.
Run load_side(const std::string& path, const Arguments& arguments, PluginContext& context) {
  if (is_summary_file(path)) {
    if (std::ranges::any_of(filter_flags(), [&](const Flag& flag) { return arguments.has(flag.name); }))
      throw UsageError(
          text_of("window and filter flags need the profiler's raw files, and {} is only a summary", path));
    return read_summarised_run(path);
  }
  if (const auto summary = path_join(path, summary_name); !is_run_directory(path) && is_summary_file(summary))
    return load_side(summary, arguments, context);
  const bool is_cell = has_cell_file(path);
  const auto folder = is_cell ? parent_folder(real_path(path)) : path;
  if (!is_run_directory(folder)) {
    // The --output folder of a sweep is an easy slip, and must not be read as one big trace.
    const auto names = list_folder(path);
    if (std::ranges::any_of(names, [&](const std::string& name) { return is_run_directory(path_join(path, name)); }))
      read_manifest(path);
    if (auto benchmarks = load_benchmarks(path, arguments)) return std::move(*benchmarks);
    if (arguments.has("each")) return load_each(path, arguments, context);
    return run_of_analysis(analyze_side(path, arguments, context), path);
  }
  for (const auto& flag : counter_flags()) {
    if (arguments.has(flag.name))
      throw UsageError(
          text_of("--{} applies to raw profiler output. {} is a sweep, which was read when it ran.", flag.name, path));
  }
  auto manifest = read_manifest(folder);
  auto recipe = stored_recipe(manifest.recipe);
  apply_figure_flags(recipe, arguments);
  if (const auto file = arguments.value("recipe"); file && !arguments.has("same")) {
    const auto settings = read_document(*file);
    if (const auto* same = settings.find("same")) recipe.put("same", *same);
  }
  if (is_cell) {
    std::erase_if(manifest.cells, [&](const Cell& cell) { return cell.name != base_name(real_path(path)); });
    if (manifest.cells.empty())
      fail("{} is no longer a cell of its run; run the sweep again with that cell in it", path);

    recipe.section("confound", folder).put("baseline_cell", {});
    if (!manifest.cells.front().is_finalist) manifest.steering.finals_from.reset();
  }
  return open_run_with_flags(folder, manifest, recipe, arguments, context);
}

void apply_judging(Run& run, const Arguments& arguments) {
  auto settings =
      arguments.has("recipe") ? read_document(*arguments.value("recipe")) : stored_recipe(run.manifest.recipe);
  if (arguments.has("recipe")) read_recipe(settings);
  apply_judging_flags(settings, arguments);
  run.recipe.judging = read_judging(settings);
}

// A format that is a reporter's name prints what that reporter writes first.
void print_through_reporter(const std::string& name, const Run& run, const Results& results, PluginContext& context) {
  Strings warnings;
  const auto reporters = context.catalog.choose(PluginRole::reporter, {{name, {}}}, context.option_layers(), warnings);
  const ScratchFolder scratch;
  const auto written = write_reports(run, results, reporters, scratch.path(), context.catalog, context.worker);
  if (written.files.empty()) fail("the reporter '{}' wrote nothing. {}", name, join(warnings, " "));
  print(read_file(written.files.front()));
}

int run_compare_command(const Arguments& arguments) {
  const auto format = arguments.choice("format", {"table", "json", "markdown"});
  const bool by_operator = arguments.choice("by", {"kernel", "operator"}) == "operator" || arguments.has("operators");
  PluginContext context(arguments);
  auto labels = arguments.words;
  for (auto& label : labels) label.erase(std::max<std::size_t>(label.find_last_not_of('/') + 1, 1));
  const auto baseline = load_side(labels[0], arguments, context);
  const auto candidate = load_side(labels[1], arguments, context);
  if (labels[0] == labels[1]) labels[1] += " (again)";
  // A long path would fill every sentence. Files and JSON keep the paths, since programs read those.
  constexpr std::size_t longest_label = 32;
  std::string legend;
  if (format == "table" && !arguments.has("report") && std::max(labels[0].size(), labels[1].size()) > longest_label) {
    legend = text_of("baseline:  {}\ncandidate: {}\n\n", printable(labels[0]), printable(labels[1]));
    labels = {"baseline", "candidate"};
  }
  auto run = join_runs(baseline, labels[0], candidate, labels[1]);
  apply_judging(run, arguments);
  if (const auto problem = objective_problem(run)) throw UsageError(*problem + " Choose with --objective.");
  if (const auto problem = requirement_problem(run)) throw UsageError(*problem);
  const auto is_one_recording = [](const Run& side) {
    return side.kind == RunKind::analysis && side.cells.front().trials.size() == 1;
  };
  if (is_one_recording(baseline) || is_one_recording(candidate)) {
    run.warnings.emplace_back(
        "one recording is one trial, however many files it has. For more trials run a sweep, or put several "
        "recordings of each side in a folder and add --each.");
  }
  const auto judgement = judge_run(run);
  const auto results = build_results(run, judgement);
  show_warnings(results);

  if (format == "table") {
    print(legend + comparison_text(results, by_operator));
  } else if (format == "json") {
    print_as_json(results);
  } else {
    print_through_reporter(format, run, results, context);
  }
  if (!write_requested_reports(arguments, context, run, results)) return exit_error;
  const auto is_clean = [](const StoredCell& cell) {
    return !cell.baseline ||
           (!cell.error && cell.missing_trials == 0 && std::ranges::all_of(cell.trials, &StoredTrial::is_sample));
  };
  if (arguments.has("strict") && !std::ranges::all_of(run.cells, is_clean)) return exit_trial_failed;
  return judgement.any_gate_tripped() ? exit_gate_tripped : exit_ok;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "BASELINE CANDIDATE",
          2,
          2,
          "Compare two runs or their summaries, two cells, two raw profiler outputs, or two files of benchmarks",
          {{{"format", "table|json|markdown", "How to print it; default table"},
            {"by", "kernel|operator", "What the table of GPU time lists; default kernels, and the chief operators"},
            {"recipe", "FILE", "Take gates and threshold from this recipe, not from the candidate's"},
            {"each", nullptr, "Take each file or folder in a folder of raw output as one trial"},
            {"strict", nullptr, "Exit 3 unless every trial of the candidate ran and passed"}},
           judging_flags(),
           recorded_input_flags(),
           filter_flags(),
           counter_flags(),
           report_flags(),
           plugin_flags()},
          {"aorta compare probe_results/main probe_results/branch --fail-on-regression",
           "aorta compare before/ after/ --skip-first 3 --report html"},
          run_compare_command};
}

}  // namespace aorta
