#include "core/cli/explain_live.hpp"
#include "core/cli/recorded_input.hpp"
#include "core/cli/shared_flags.hpp"
#include "core/cli/sweep_plan.hpp"
#include "core/judge/judge.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/report/document.hpp"
#include "core/report/explanation.hpp"
#include "core/store/cell_file.hpp"
#include "core/store/windows.hpp"
#include "core/sweep/policies.hpp"
#include "support/averages.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

// Of the cell's steps that no profiler slowed; 0 if it has none.
double bare_step_ns(const Run& run, const StoredCell& cell) {
  const auto metric = run.steps_are_recorded ? std::nullopt : run.find_metric(steady_step_time_metric);
  std::vector<double> steps;
  for (const auto& trial : cell.trials) {
    const auto ms = metric && trial.is_sample() ? trial.metric(*metric) : std::nullopt;
    if (ms && (!trial.profiled || or_none(trial.step_definition).precedes_recording)) steps.push_back(1e6 * *ms);
  }
  return steps.empty() ? 0 : median_of(steps);
}

// A run stands for its baseline.
int explain_stored(const std::string& path, const Arguments& arguments) {
  const bool is_cell = has_cell_file(path);
  auto run = open_run(is_cell ? parent_folder(real_path(path)) : path);
  if (!is_cell && run.recipe.steering.switches && !explanation_of_run(run).is_null()) {
    print_explanation(explanation_of_run(run), {}, arguments);
    return exit_ok;
  }
  const auto name = is_cell ? base_name(real_path(path)) : run.cells[run.baseline].cell.name;
  const auto cell = std::ranges::find(run.cells, name, [](const StoredCell& each) { return each.cell.name; });
  auto document = cell != run.cells.end()
                      ? explain_cell(run, static_cast<std::size_t>(cell - run.cells.begin()), arguments)
                      : Value();
  if (document.is_null())
    fail("the cell {} has no recording to explain. Run it with --collect, or use: aorta explain -- COMMAND", name);
  if (!is_cell && run.cells.size() > 1)
    show_message(text_of("This is the baseline, {}. For another cell, give its folder.", name));
  print_explanation(document, {}, arguments);
  const auto place = static_cast<std::size_t>(cell - run.cells.begin());
  run.cells = {StoredCell(*cell)};
  run.baseline = 0;
  run.cells.front().baseline.reset();
  std::erase_if(run.recordings, [&](const TrialRecording& each) { return each.cell != place; });
  for (auto& recording : run.recordings) recording.cell = 0;
  const auto judgement = judge_run(run);
  auto results = build_results(run, judgement);
  results.explanation = std::move(document);
  PluginContext context(arguments);
  return write_requested_reports(arguments, context, run, results) ? exit_ok : exit_error;
}

int explain_recordings(const Arguments& arguments) {
  PluginContext context(arguments);
  auto reading = reading_of_flags(arguments);
  reading.timeline = reading.diagnosis = reading.critical_path = true;
  const auto analysis = analyze_input(arguments.words, arguments, context, {}, reading);
  for (const auto& warning : analysis.warnings) show_warning(warning);
  if (!analysis.summary.diagnosis) {
    fail(
        "{} has nothing to replay. That needs each kernel's start and end, or steps that are marked, and no step of "
        "over a million events.",
        abbreviate(join(arguments.words, " "), 200));
  }
  print_explanation(explanation_document(*analysis.summary.diagnosis), analysis.warnings, arguments);
  if (!arguments.has("report")) return exit_ok;
  auto run = run_of_analysis(analysis, abbreviate(join(arguments.words, " "), 100));
  settle_windows(run);
  const auto judgement = judge_run(run);
  return write_requested_reports(arguments, context, run, build_results(run, judgement)) ? exit_ok : exit_error;
}

Flags live_flags() {
  Flags flags{heading("With a command"),
              {"try", nullptr,
               "Also try the switches that promise most, and keep those that prove faster with the same results"},
              {"budget", "TIME", "With --try, start no switch that would end after this long, such as 10m"},
              {"steps", "N", "How many steady steps to time before a few are recorded; default 15 for PyTorch"},
              {"mitigations-file", "FILE", "A JSON sidecar that defines more switches", true}};
  std::ranges::move(flags_named(judging_flags(), {"same", "step-time"}), std::back_inserter(flags));
  std::ranges::move(flags_named(sweep_flags(), {"ticket", "fresh", "timeout", "launcher", "ahead"}),
                    std::back_inserter(flags));
  return flags;
}

int run_explain_command(const Arguments& arguments) {
  arguments.choice("format", {"table", "json"});
  const bool has_command = !or_none(arguments.command).empty();
  if (has_command == !arguments.words.empty())
    throw UsageError("give recordings or a run to explain, or else a command after --");
  if (arguments.has("budget") && !arguments.has("try")) throw UsageError("--budget goes with --try");
  if (has_command) return explain_command_line(arguments);
  for (const auto& flag : live_flags()) {
    if (arguments.has(flag.name))
      throw UsageError(text_of("--{} needs a command after --, and not a recording", flag.name));
  }
  const auto& first = arguments.words.front();
  const bool is_stored = arguments.words.size() == 1 && (is_run_directory(first) || has_cell_file(first));
  return is_stored ? explain_stored(first, arguments) : explain_recordings(arguments);
}

}  // namespace

void print_explanation(Value document, const Strings& warnings, const Arguments& arguments) {
  if (arguments.choice("format", {"table", "json"}) == "table") return print(explanation_text(document));
  auto members = document.members();
  std::erase_if(members, [](const auto& member) { return member.first == "critical_path" || member.first == "marks"; });
  document = std::move(members);
  document.set("warnings", warnings);
  print(to_json(document) + "\n");
}

Value explain_cell(const Run& run, std::size_t cell, const Arguments& arguments) {
  const auto* stored = run.cells[cell].diagnosis();
  if (stored != nullptr && stored->step.measured) return explanation_document(*stored);
  PluginContext context(arguments);
  for (const auto& recording : run.recordings) {
    if (recording.cell != cell) continue;
    auto source = recording.source;
    std::uint64_t bytes = 0;
    for (auto& input : source.inputs) {
      input.plugin = context.catalog.path_of(input.collector);
      input.files = is_real_folder(input.folder) ? list_files(input.folder) : Strings();
      for (const auto& file : *input.files) bytes += file_size(file);
    }
    source.reading.diagnosis = source.reading.critical_path = true;
    source.reading.bare_step_ns = bare_step_ns(run, run.cells[cell]);
    const auto reply = bytes > 0 ? context.worker.call(ReadRequest{std::move(source)}, bytes) : Reply<Readout>();
    if (const auto& diagnosis = reply.answer.summary.diagnosis) return explanation_document(*diagnosis);
  }
  return stored != nullptr ? explanation_document(*stored) : Value();
}

Command explain_command() {
  return {"explain",
          "[PATH...] [-- COMMAND...]",
          0,
          SIZE_MAX,
          "Say what to fix first in a slow job, where, and what that gains",
          {{{"format", "table|json", "How to print it; default table"},
            {"collect", "NAME", "The collector that records the command, or reads the files", true}},
           flags_named(filter_flags(), {"window"}),
           report_flags(),
           live_flags(),
           plugin_flags()},
          {"aorta explain -- python train.py", "aorta explain --try --budget 10m -- python train.py",
           "aorta explain trace.json.gz --report html"},
          run_explain_command,
          true};
}

}  // namespace aorta
