#include "core/cli/command.hpp"
#include "core/store/lock.hpp"
#include "core/store/run.hpp"
#include "core/sweep/slurm/executor.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

Value cell_status(const Recipe& recipe, const StoredCell& cell) {
  const auto count = [&](const std::string& verdict) {
    return std::ranges::count(cell.trials, verdict, &StoredTrial::verdict);
  };
  const bool stopped =
      cell.error || (recipe.stop_after && count(recipe.stop_after->event_verdict) >= recipe.stop_after->events);
  return Value::Object{{"name", cell.cell.name},
                       {"done", cell.trials.size()},
                       {"left", stopped ? 0 : recipe.max_trials() - std::ssize(cell.trials)},
                       {"passed", count("pass")},
                       {"failed", count("fail")},
                       {"errors", count("error")}};
}

int run_status_command(const Arguments& arguments) {
  const bool as_json = arguments.choice("format", {"table", "json"}) == "json";
  const auto holder = lock_holder(arguments.words.front());
  const auto run = load_run(arguments.words.front());
  for (const auto& warning : run.warnings) show_warning(warning);
  Value::Array cells;
  Table table({"Cell", ">Done", ">Left", ">Passed", ">Failed", ">Errors"});
  std::int64_t done = 0;
  std::int64_t left = 0;
  double seconds = 0;
  for (const auto& cell : run.cells) {
    const auto& status = cells.emplace_back(cell_status(run.recipe, cell));
    Strings row;
    for (const auto& [key, value] : status.members()) row.push_back(value.is_text() ? value.text() : to_json(value));
    table.add(std::move(row));
    done += status["done"].integer();
    left += status["left"].integer();
    for (const auto& trial : cell.trials) seconds += trial.wall_seconds;
  }
  const bool detached = !holder && has_slurm_jobs(run.folder);
  const auto* unattended = detached ? "detached" : (left == 0 ? "finished" : "stopped");
  const auto* state = holder ? "running" : unattended;
  if (as_json) {
    print(to_json(Value::Object{{"schema_version", 1},
                                {"state", state},
                                {"holder", holder},
                                {"done", done},
                                {"left", left},
                                {"cells", cells}}) +
          "\n");
    return exit_ok;
  }
  auto line = text_of("{}: {}, {} of {} trials done", run.folder, state, done, done + left);
  if (holder) line += text_of(" (pid {} on {})", (*holder)["pid"].integer(), (*holder)["host"].text());
  if (left > 0 && done > 0 && run.recipe.scaling.is_serial())
    line += text_of(", about {:.0f} s left", seconds * static_cast<double>(left) / static_cast<double>(done));
  if (detached) line += ". Run the same command again to pick up its Slurm jobs.";
  print_line(line + (left > 0 && !holder && !detached ? ". Run the same command again to resume." : ""));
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
