#include "core/sweep/dry_run.hpp"

#include "core/recipe/matrix.hpp"
#include "core/sweep/slurm/executor.hpp"
#include "core/trial/ranks/launchers.hpp"
#include "core/trial/runner.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

// As Python prints a list, which is what scripts around upstream parse.
std::string python_list(const Strings& words) {
  Strings items;
  for (const auto& word : words) {
    const auto escaped = replace_all(replace_all(replace_all(word, "\\", "\\\\"), "\n", "\\n"), "\t", "\\t");
    const bool use_double = has_text(word, "'") && !has_text(word, "\"");
    items.push_back(use_double ? text_of("\"{}\"", escaped) : text_of("'{}'", replace_all(escaped, "'", "\\'")));
  }
  return text_of("[{}]", join(items, ", "));
}

void print_cell(const SweepPlan& plan, const Cell& cell, Collectors& collectors) {
  print_line(text_of("  {}: env=[{}] argv={}", cell.name, cell.env.empty() ? "(no env)" : describe_variables(cell.env),
                     python_list(cell.command)));
  if (!cell.setup.empty()) print_line("    setup: " + shell_words(cell.setup));
  if (!cell.service.empty()) print_line("    service: " + shell_words(cell.service));
  if (!cell.prepare.empty()) print_line("    prepare: " + shell_words(cell.prepare));
  const bool has_ranks = !cell.launcher.empty();
  const bool wraps_server =
      !cell.service.empty() && or_none(plan.recipe.service).is_profiled && collectors.has_profilers();
  auto argv = wraps_server ? cell.service : cell.command;
  if (has_ranks) {
    const auto form = launch_form(cell.launcher, cell.command);
    print_line("    launcher: " + shell_words(form.launcher));
    argv = form.command;
    if (form.takes_script) argv.insert(argv.begin(), "python");
  }
  const auto in_ranks = has_ranks
                            ? text_of(" in each rank N (profiled: {})", rank_choice_text(plan.recipe.scaling.ranks))
                            : (wraps_server ? " as the service" : "");
  const TrialPaths paths(path_join(absolute_path(plan.run_folder), cell.name), 0);
  const auto env = trial_variables(cell, plan.recipe, paths, 0);
  auto ours = env;
  std::erase_if(ours, [&](const Variable& variable) { return contains(cell.env, variable); });
  Strings notes;
  Collectors::Session session(collectors, paths, notes);
  for (std::uint32_t pass = 0; pass < collectors.passes(); ++pass) {
    auto command = session.wrap({argv, env}, pass, true, has_ranks ? "rank_N" : "");
    if (command.refusal) fail("{}", *command.refusal);
    std::erase_if(command.env, [&](const Variable& variable) { return contains(ours, variable); });
    print_line(text_of("    {}{}: {}", collectors.passes() > 1 ? text_of("pass {}", pass + 1) : "run", in_ranks,
                       typed_command(command.env, command.argv)));
  }
  for (const auto& note : notes) show_warning(note);
}

void print_executor(const Recipe& recipe) {
  const auto& scaling = recipe.scaling;
  if (scaling.on_slurm) {
    auto words = scaling.slurm.options;
    words.insert(words.begin(), "sbatch");
    print_line(text_of("Slurm: {} to a job, submitted with: {}",
                       count_of(static_cast<std::size_t>(rounds_per_job(recipe)), "round"), shell_words(words)));
  } else if (!scaling.is_serial()) {
    print_line(text_of("Side by side: {}{}", count_of(static_cast<std::size_t>(scaling.lanes()), "trial"),
                       scaling.devices.empty() ? "" : ", on the devices " + join(scaling.devices_in_use(), "; ")));
  }
}

}  // namespace

void print_dry_run(const SweepPlan& plan, Collectors& collectors) {
  const auto& recipe = plan.recipe;
  print_line(text_of("Dry run (probe): ticket={} cells={} trials/cell={}", recipe.ticket.value_or("(none)"),
                     plan.cells.size(), recipe.max_trials()));
  const auto* command = plan.resolved.find("command");
  if (command != nullptr) print_line("Argv (forwarded byte-for-byte): " + python_list(command->as_texts()));
  print_line("Env-passthrough mode: " + recipe.env_passthrough_mode);
  auto disabled = recipe.detectors.disabled_tiers;
  disabled.insert(disabled.end(), recipe.detectors.disabled_ids.begin(), recipe.detectors.disabled_ids.end());
  if (!disabled.empty()) print_line("Disabled detectors: " + join(disabled, ", "));
  print_executor(recipe);
  if (const auto& search = recipe.steering.search) {
    const double combinations = Matrix(plan.resolved).combinations();
    print_line(text_of("Search: {:.0f} of {:.0f} combinations, chosen as it goes, starting with this one",
                       std::min(static_cast<double>(search->evaluations), combinations), combinations));
  } else if (recipe.steering.is_on()) {
    print_line("Trials: trials/cell is the most; the sweep decides as it goes when to stop");
  }
  for (const auto& cell : plan.cells) print_cell(plan, cell, collectors);
}

}  // namespace aorta
