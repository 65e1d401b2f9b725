#include "core/cli/shared_flags.hpp"
#include "core/cli/stored_input.hpp"
#include "core/cli/sweep_plan.hpp"
#include "core/judge/judge.hpp"
#include "core/report/answer.hpp"
#include "core/report/digest.hpp"
#include "core/report/document.hpp"
#include "core/report/reporting.hpp"
#include "core/report/terminal.hpp"
#include "core/report/words/whole_run.hpp"
#include "core/store/lock.hpp"

namespace aorta {
namespace {

int run_report_command(const Arguments& arguments) {
  const auto& folder = arguments.words.front();
  const auto manifest = read_manifest(folder);
  auto recipe = stored_recipe(manifest.recipe);
  apply_judging_flags(recipe, arguments);
  PluginContext context(arguments);
  Strings warnings;
  const auto reporters = context.choose(PluginRole::reporter, arguments, recipe, warnings);
  context.check_option_flags(reporters);
  auto run = open_run_with_flags(folder, manifest, recipe, arguments, context);
  if (const auto problem = objective_problem(run)) throw UsageError(*problem + " Choose with --objective.");
  if (const auto problem = requirement_problem(run)) throw UsageError(*problem);
  if (lock_holder(folder))
    warnings.emplace_back("the sweep is still running, so this covers only the trials that have finished");

  const auto output = arguments.value("output").value_or(folder);
  make_folders(output);
  if (real_path(output) != real_path(folder)) {
    for (auto* cells : {&run.cells, &run.screened}) {
      for (auto& cell : *cells) cell.folder = absolute_path(path_join(folder, cell.folder));
    }
  }
  const auto judgement = judge_run(run);
  const auto results = build_results(run, judgement);
  for (const auto& warning : warnings) show_warning(warning);
  show_warnings(results);
  const auto written = write_reports(run, results, reporters, output, context.catalog, context.worker);
  // So that a run of aorta 1.0 need not be kept whole either.
  if (const auto summary = path_join(output, summary_name); !run.recipe.steering.bisect &&
                                                            !run.recipe.steering.switches && !lock_holder(folder) &&
                                                            !path_exists(summary) && !written.write_failed)
    write_file(summary, summary_text(digest_of(run, judgement), run));
  if (!written.files.empty()) print(paragraph(written.text(output)) + "\n");
  print(answer_text(results));
  if (written.write_failed || context.catalog.lost_a_reporter()) fail("a report could not be written");
  return judgement.any_gate_tripped() ? exit_gate_tripped : exit_ok;
}

}  // namespace

Command sweep_report_command() {
  return {"sweep report",
          "RUN_DIR",
          1,
          1,
          "Write the reports of a stored run again",
          {{{"report", "A,B", "The reporters; default those of the run", true},
            {"output", "DIR", "Write here, not into RUN_DIR"}},
           judging_flags(),
           baseline_flags(),
           filter_flags(),
           plugin_flags()},
          {"aorta sweep report probe_results/_no_ticket_ --report html,junit",
           "aorta sweep report probe_results/T-1 --baseline xnack-none --threshold 5%"},
          run_report_command};
}

}  // namespace aorta
