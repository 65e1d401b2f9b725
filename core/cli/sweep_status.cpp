#include "core/cli/command.hpp"
#include "core/report/words/cautions.hpp"
#include "core/store/lock.hpp"
#include "core/store/run.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/slurm/executor.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

struct CellStatus {
  std::string name;
  std::size_t done, left, passed, failed, errors;

  void fields(Fields& field) {
    field("name", name);
    field("done", done);
    field("left", left);
    field("passed", passed);
    field("failed", failed);
    field("errors", errors);
  }
};

int run_status_command(const Arguments& arguments) {
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  const auto holder = lock_holder(arguments.words.front());
  const auto run = open_run(arguments.words.front());
  for (const auto& caution : run.cautions) show_warning(describe_caution(caution, run));
  for (const auto& warning : run.warnings) show_warning(warning);
  std::vector<CellStatus> cells;
  Table table({"Cell", ">Done", ">Left", ">Passed", ">Failed", ">Errors"});
  std::size_t done = 0;
  std::size_t left = 0;
  double seconds = 0;
  auto all = run.cells;
  for (const auto& cell : run.screened) {
    if (std::ranges::none_of(run.cells, [&](const StoredCell& each) { return each.cell.name == cell.cell.name; }))
      all.push_back(cell);
  }
  const bool is_finished =
      !run.is_unfinished() && std::ranges::count(all, 0, &StoredCell::missing_trials) == std::ssize(all);
  for (const auto& cell : all) {
    const auto& status = cells.emplace_back(
        CellStatus{cell.cell.name, cell.trials.size(), static_cast<std::size_t>(cell.missing_trials),
                   cell.count(TrialVerdict::pass), cell.count(TrialVerdict::fail), cell.count(TrialVerdict::error)});
    Strings row{status.name};
    for (const auto count : {status.done, status.left, status.passed, status.failed, status.errors})
      row.push_back(std::to_string(count));
    table.add(std::move(row));
    done += status.done;
    left += status.left;
    for (const auto& trial : cell.trials) seconds += trial.wall_seconds;
  }
  const bool detached = !holder && has_slurm_jobs(run.folder);
  const auto* unattended = detached ? "detached" : (is_finished ? "finished" : "stopped");
  const auto* state = holder ? "running" : unattended;
  if (as_json) {
    print(to_json(Value::Object{{"schema_version", 1},
                                {"state", state},
                                {"holder", to_value(holder)},
                                {"done", done},
                                {"left", left},
                                {"cells", to_value(cells)}}) +
          "\n");
    return exit_ok;
  }
  auto line = text_of("{}: {}, {}{} trials done", run.folder, state, done,
                      run.is_unfinished() ? "" : text_of(" of {}", done + left));
  if (holder) line += text_of(" (pid {} on {})", holder->pid, holder->host);
  if (left > 0 && done > 0 && run.recipe.scaling.is_serial() && !run.is_unfinished())
    line += text_of(", about {:.0f} s left", seconds * static_cast<double>(left) / static_cast<double>(done));
  if (detached) line += ". Run the same command again to pick up its Slurm jobs.";
  print_line(line + (!is_finished && !holder && !detached ? ". Run the same command again to resume." : ""));
  print(table.to_text());
  return exit_ok;
}

}  // namespace

Command sweep_status_command() {
  return {"sweep status",
          "RUN_DIR",
          1,
          1,
          "Show how far a sweep has got, while it runs or afterwards",
          {{{"format", "table|json", "How to print it; default table"}}},
          {"aorta sweep status probe_results/_no_ticket_"},
          run_status_command};
}

}  // namespace aorta
