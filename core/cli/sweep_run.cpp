#include "core/cli/sweep_run.hpp"

#include <cerrno>

#include "core/cli/matrix_flags.hpp"
#include "core/cli/shared_flags.hpp"
#include "core/cli/sweep_plan.hpp"
#include "core/judge/judge.hpp"
#include "core/report/answer.hpp"
#include "core/report/digest.hpp"
#include "core/report/document.hpp"
#include "core/report/ranks_and_places.hpp"
#include "core/report/reporting.hpp"
#include "core/report/terminal.hpp"
#include "core/report/words/whole_run.hpp"
#include "core/sweep/checks.hpp"
#include "core/sweep/dry_run.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/run_sweep.hpp"
#include "core/sweep/slurm/executor.hpp"
#include "support/file_version.hpp"
#include "support/install.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// The resolved recipe names each plugin with its options, so that it replays whatever the configuration is then.
void record_choice(Node& root, const char* key, const std::vector<ChosenPlugin>& plugins) {
  Value mapping = Value::Object();
  for (const auto& plugin : plugins) mapping.set(plugin.info.name, to_value(plugin.options));
  root.put(key, Node::from_value(mapping, root.origin));
}

// Updating aorta, and its own collectors with it, should not restart a long sweep.
Value builds_of(const std::vector<ChosenPlugin>& collectors) {
  Value builds;
  for (const auto& [info, options] : collectors) {
    const bool is_ours =
        info.version == aorta_version() && parent_folder(info.path) == installed_path("lib/aorta/plugins");
    if (!is_ours) builds.set(info.name, text_of("{} ({:.12})", info.version, content_digest(info.path)));
  }
  return builds;
}

SweepEnd run_trials(const SweepPlan& plan, Collectors& collectors, RunDirectory& directory,
                    const SweepOptions& options) {
  try {
    return run_sweep(plan, collectors, directory, options);
  } catch (const Interrupted&) {
    return {.problem = "interrupted. The trials that finished are stored; run the same command again to resume."};
  } catch (const SystemError& error) {
    if (error.code() != ENOSPC && error.code() != EDQUOT && error.code() != EFBIG) throw;
    return {.problem =
                text_of("{}. The disk is full, or a limit is reached. The trials that finished are stored; make room, "
                        "then run the same command again to resume.",
                        error.what())};
  }
}

// The reports of an earlier run of this sweep must not stand beside the new ones with older figures.
std::vector<ChosenPlugin> with_earlier_reporters(std::vector<ChosenPlugin> reporters, const Run& run,
                                                 Catalog& catalog) {
  Strings warnings;
  for (const auto& request : read_plugin_requests(Node::from_value(run.manifest.reporters.members(), manifest_name))) {
    const auto is_it = [&](const ChosenPlugin& reporter) { return reporter.info.name == request.name; };
    if (std::ranges::any_of(reporters, is_it)) continue;
    try {
      for (auto& reporter : catalog.choose(PluginRole::reporter, {request}, {request}, warnings))
        reporters.push_back(std::move(reporter));
    } catch (const Error&) {
      warnings.push_back(text_of("reporter '{}' of an earlier run cannot be loaded now", request.name));
    }
  }
  for (const auto& warning : warnings) show_warning(warning);
  return reporters;
}

// Such as those that `aorta sweep report` added.
void warn_of_stale_reports(const Run& run, const Strings& written) {
  if (std::ranges::all_of(run.cells, [](const StoredCell& cell) { return cell.cell.resumed; })) return;
  auto names = list_folder(run.folder);
  std::erase_if(names, [&](const std::string& name) {
    const auto path = path_join(run.folder, name);
    return name.starts_with('.') || describes_the_run(name) || name == summary_name || contains(written, path) ||
           !is_regular_file(path);
  });
  if (names.empty()) return;
  show_warning(text_of("older than the latest trials: {}. `aorta sweep report {} --report NAME` redoes a report.",
                       abbreviate(join(names, ", "), 200), shell_words({run.folder})));
}

void print_outcome(const Results& results, const Strings& files, const std::string& folder) {
  print(sweep_summary_text(results) + spread_text(results));
  for (const auto& file : files) {
    if (base_name(file) == "matrix.md") print_line("Full matrix: " + file);
    if (file.ends_with(".html")) print_line("Report: " + file);
  }
  print_line("Wrote probe artifacts to " + folder);
  print("\n" + answer_text(results));
}

// The answer is still to be printed when the disk is full.
void write_summary(const Run& run, const Judgement& judgement, const RunDirectory& directory) {
  try {
    if (!run.recipe.steering.bisect && !run.recipe.steering.switches)
      directory.write(summary_name, summary_text(digest_of(run, judgement), run));
  } catch (const SystemError& error) {
    show_warning(error.what());
  }
}

int exit_status_of(const Run& run, const Judgement& judgement, bool strict) {
  const auto& baseline = run.cells[run.baseline];
  // Where a search starts from a setting that does not build, it has still found what it was asked for.
  if (std::ranges::none_of(baseline.trials, &StoredTrial::launched) && (run.screened.empty() || !judgement.best)) {
    show_error(text_of("no trial of the baseline cell '{}' started", baseline.cell.name));
    return exit_error;
  }
  const auto is_clean = [](const StoredCell& cell) {
    return !cell.error && std::ranges::all_of(cell.trials, &StoredTrial::is_sample);
  };
  if (strict && !std::ranges::all_of(run.cells, is_clean)) return exit_trial_failed;
  return judgement.any_gate_tripped() ? exit_gate_tripped : exit_ok;
}

int run_sweep_command(const Arguments& arguments) {
  return carry_out(plan_from_arguments(arguments), arguments, [&](const Run& run, const Judgement& judgement) {
    return exit_status_of(run, judgement, arguments.has("strict"));
  });
}

}  // namespace

int carry_out(SweepPlan plan, const Arguments& arguments, const ExitStatusOf& status_of,
              const ShowAnswer& show_answer) {
  PluginContext context(arguments);
  auto in_use = context.choose(PluginRole::collector, arguments, plan.resolved, plan.warnings);
  const auto reporters = context.choose(PluginRole::reporter, arguments, plan.resolved, plan.warnings);
  record_choice(plan.resolved, "collect", in_use);
  plan.collector_builds = builds_of(in_use);
  record_choice(plan.resolved, "report", reporters);
  Collectors collectors(context.worker, in_use, plan.recipe.reading, plan.warnings);
  in_use.insert(in_use.end(), reporters.begin(), reporters.end());
  context.check_option_flags(in_use);

  if (arguments.has("detach") && !plan.recipe.scaling.on_slurm) throw UsageError("--detach needs --executor slurm");
  check_objective(plan, collectors);
  check_requirements(plan, collectors);
  check_scaling(plan, collectors);
  if (plan.own_rank && !plan.recipe.scaling.ranks.includes(plan.own_rank->number)) collectors.leave_out_profilers();
  if (!arguments.has("dry-run")) check_runnable(plan, collectors);
  for (const auto& warning : plan.warnings) show_warning(warning);
  for (const auto& caution : plan.cautions) show_warning(caution);
  if (arguments.has("dry-run")) {
    print_dry_run(plan, collectors);
    return exit_ok;
  }

  catch_interrupts();
  const auto began_us = microseconds_since_1970();
  RunDirectory directory(plan.run_folder);
  if (arguments.has("fresh") && directory.holds_run()) {
    cancel_slurm_jobs(directory.real());
    show_message("Starting over; the old run is kept as " + directory.set_aside());
  }
  const auto [detached, stopped] =
      run_trials(plan, collectors, directory, {arguments.has("verbose"), arguments.has("detach")});
  if (detached) return exit_ok;
  if (stopped && !is_run_directory(directory.path())) fail("{}", *stopped);

  const auto run = open_run(directory.path());
  const auto judgement = judge_run(run);
  const auto results = build_results(run, judgement);
  const auto written = write_reports(run, results, with_earlier_reporters(reporters, run, context.catalog),
                                     directory.path(), context.catalog, context.worker);
  warn_of_stale_reports(run, written.files);
  write_summary(run, judgement, directory);
  show_warnings(results);
  if (show_answer) {
    show_answer(run, results, written.files);
  } else if (lower(arguments.value("format").value_or("")) == "json") {
    print_as_json(results);
  } else {
    print_outcome(results, written.files, directory.path());
    if (const auto line = describe_time_spent(run, began_us)) show_message(*line);
  }
  if (stopped) fail("{}", *stopped);
  if (written.write_failed || context.catalog.lost_a_reporter())
    fail("a report could not be written. Once that is put right, run: aorta sweep report {}",
         shell_words({directory.path()}));
  if (const auto problem = objective_problem(run))
    fail("{} The trials are stored; judge them with: aorta sweep report {} --objective METRIC", *problem,
         shell_words({directory.path()}));
  if (const auto problem = requirement_problem(run))
    fail("{} The trials are stored; judge them with: aorta sweep report {} --require CONDITION", *problem,
         shell_words({directory.path()}));
  return status_of(run, judgement);
}

Command sweep_run_command() {
  return {"sweep run",
          "-- COMMAND...",
          0,
          0,
          "Run a command across a matrix of settings, resuming if it has been started before",
          {matrix_flags(), sweep_flags(), judging_flags(), baseline_flags(), filter_flags(), counter_flags(),
           plugin_flags()},
          {"aorta sweep run --env OMP_NUM_THREADS=1,2,4 --trials 10 -- ./solver",
           "aorta sweep run --param dtype=float32,bfloat16 --collect cupti -- python train.py --dtype {dtype}",
           "aorta sweep run --command './solver-old in.dat' --command './solver-new in.dat' --trials auto",
           "aorta sweep run --range tile=16:256:x2 --range warps=1:32 --search 100 -- ./gemm {tile} {warps}",
           "aorta sweep run --recipe hang.yaml --collect rocprofv3 -- ./hip-gemm 512 20"},
          run_sweep_command,
          true};
}

}  // namespace aorta
