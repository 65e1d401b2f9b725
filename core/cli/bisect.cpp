#include "core/cli/matrix_flags.hpp"
#include "core/cli/shared_flags.hpp"
#include "core/cli/sweep_plan.hpp"
#include "core/cli/sweep_run.hpp"
#include "core/judge/stopping/likeness.hpp"
#include "core/model/secrets.hpp"
#include "core/recipe/variables_file.hpp"
#include "core/store/cell_file.hpp"
#include "core/store/snapshot.hpp"
#include "core/sweep/bisect/repository.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/provenance/checkouts.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// Those that steer GPU software, as the run recorded them, and those that its cell sets.
Variables variables_of_run(const std::string& path) {
  const auto folder = has_cell_file(path) ? parent_folder(real_path(path)) : path;
  auto cells = read_manifest(folder).cells;
  if (folder != path) std::erase_if(cells, [&](const Cell& cell) { return cell.name != base_name(real_path(path)); });
  if (cells.size() != 1) throw UsageError(text_of("{} is not one cell. Name one, as in {}/CELL.", path, folder));
  const auto snapshot = try_read_json_file<Snapshot>(path_join(folder, snapshot_name));
  Variables variables;
  for (const auto& [name, value] : or_none(snapshot).variables) variables.push_back({name, value});
  for (const auto& variable : cells.front().env) set_variable(variables, variable);
  return variables;
}

Variables variables_of_side(const std::string& path) {
  if (!path_exists(path)) throw UsageError(text_of("--settings: there is no file or run directory '{}'", path));
  Strings warnings;
  auto variables = is_folder(path) ? variables_of_run(path) : read_variables_file(path, warnings);
  for (const auto& warning : first_of(warnings, 5)) show_warning(warning);
  // A dump of the environment holds these, and the shell sets them anew.
  std::erase_if(variables, [](const Variable& each) {
    return contains(Strings{"_", "PWD", "OLDPWD", "SHLVL"}, each.name);
  });
  return variables;
}

// The ends are stored with the run, so credentials go into `secrets`, and the trials get them from there.
Variables with_stand_ins(Variables variables, NamedList<std::string>& secrets) {
  for (auto& [name, value] : variables) {
    if (!value || !is_secret(name, *value)) continue;
    auto stand_in = stand_in_for(*value);
    while (entry_named(secrets, stand_in) != *value && !entry_named(secrets, stand_in).empty()) stand_in += '+';
    entry_named(secrets, stand_in) = std::exchange(*value, stand_in);
  }
  return variables;
}

Value ends_of_settings(const Strings& paths, NamedList<std::string>& secrets) {
  const auto good = with_stand_ins(variables_of_side(paths[0]), secrets);
  const auto bad = with_stand_ins(variables_of_side(paths[1]), secrets);
  const auto is_alike = [&](const Variable& each) {
    return value_named(good, each.name) == value_named(bad, each.name);
  };
  if (std::ranges::all_of(good, is_alike) && std::ranges::all_of(bad, is_alike))
    throw UsageError(text_of("{} and {} set the same variables to the same values, so there is nothing to bisect",
                             paths[0], paths[1]));
  return Value::Object{{"good_env", to_value(good)}, {"bad_env", to_value(bad)}};
}

Value ends_of_commits(const Strings& revisions) {
  const Repository repository;
  return Value::Object{{"good", repository.resolve(revisions[0])}, {"bad", repository.resolve(revisions[1])}};
}

void warn_of_the_checkout(SweepPlan& plan) {
  const Repository repository;
  Strings edited;
  for (const auto& file : read_checkout(repository.top()).value_or(Checkout()).modified) edited.push_back(file.name);
  if (!edited.empty()) {
    plan.warnings.push_back(text_of(
        "the checkout has uncommitted changes, in {}. They are left alone, and no commit is measured with them.",
        list_words(edited, 3)));
  }
  const auto& cell = plan.cells.front();
  auto words = cell.command;
  for (const auto* more : {&cell.setup, &cell.service}) words.insert(words.end(), more->begin(), more->end());
  words.push_back(effective_value(cell.env, "PYTHONPATH").value_or(""));
  const auto fixed = std::ranges::find_if(
      words, [&](const std::string& word) { return has_text(word + "/", repository.top() + "/"); });
  if (fixed != words.end())
    plan.warnings.push_back(text_of(
        "'{}' names your own checkout, so it is the same for every commit. A relative path names each commit's own.",
        abbreviate(*fixed, 120)));
}

int run_bisect_command(const Arguments& arguments) {
  NamedList<std::string> secrets;
  auto ends = arguments.has("settings") ? ends_of_settings(arguments.words, secrets) : ends_of_commits(arguments.words);
  if (const auto cell = arguments.value("cell")) ends.set("cell", *cell);
  arguments.choice("format", {"table", "json"});
  auto plan = plan_from_arguments(arguments, [&](Node& root) {
    // A recipe that was written for a sweep says how to run one, and a bisection decides that for itself.
    const auto* ticket = root.find("ticket");
    if (root.find("bisect") == nullptr)
      root.put("ticket", Node::from_value(ticket != nullptr ? ticket->as_text() + "-bisect" : "bisect", root.origin));
    std::erase_if(root.children, [&](const Node& key) {
      return contains(Strings{"race", "stop_after", "order", "confound", "labels"}, key.key) || key.key == "trials" ||
             (key.key == "max_trials" && root.find("bisect") == nullptr);
    });
    root.put("bisect", Node::from_value(ends, "aorta bisect"));
    if (arguments.has("setup"))
      root.put("setup",
               Node::from_value(words_of_command(Node::from_value(*arguments.value("setup"), "--setup")), "--setup"));
  });
  plan.recipe.secrets = std::move(secrets);
  if (plan.recipe.scaling.on_slurm)
    plan.resolved.require("executor")
        .reject("a bisection runs its trials itself. Start it inside a Slurm job, with --executor local.");
  if (!arguments.has("settings")) warn_of_the_checkout(plan);
  return carry_out(std::move(plan), arguments, [](const Run& run, const Judgement& /*judgement*/) {
    return why_unusable(run.screened[0]) || why_unusable(run.screened[1]) || both_ends_always_fail(run) ? exit_error
                                                                                                        : exit_ok;
  });
}

}  // namespace

Command bisect_command() {
  auto running =
      flags_named(sweep_flags(), {"recipe", "output", "budget", "profile-trials", "warmup", "timeout", "collect",
                                  "report", "launcher", "ranks", "devices", "label", "fresh", "dry-run", "verbose"});
  return {"bisect",
          "GOOD BAD -- COMMAND...",
          2,
          2,
          "Find the commit, or the variables, that made a command slower or made it fail",
          {{heading("What to bisect"),
            {"settings", nullptr, "GOOD and BAD are files of NAME=VALUE lines, or runs, and not commits"},
            {"setup", "'WORDS'", "Builds each commit, in place of the recipe's setup"},
            {"cell", "NAME", "Which of the recipe's cells to run, if it has several"},
            {"max-trials", "N", "The most rounds for one step; default 200"},
            {"format", "table|json", "How to print the answer; default table"},
            heading("How to run it"),
            {"ticket", "NAME", "Names the run directory; default bisect"},
            {"executor", "local", "Overrides a recipe that asks for Slurm"}},
           running,
           {heading("Judging")},
           flags_named(judging_flags(), {"objective", "threshold"}),
           filter_flags(),
           plugin_flags()},
          {"aorta bisect v1.4 HEAD --setup 'make -j8' -- ./solver in.dat", "aorta bisect v1.4 HEAD --recipe train.yaml",
           "aorta bisect --settings good.env bad.env -- python train.py"},
          run_bisect_command,
          true};
}

}  // namespace aorta
