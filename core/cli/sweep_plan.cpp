#include "core/cli/sweep_plan.hpp"

#include "core/cli/matrix_flags.hpp"
#include "core/cli/shared_flags.hpp"
#include "core/model/secrets.hpp"
#include "core/recipe/document.hpp"
#include "core/recipe/mitigations.hpp"
#include "core/store/summary_file.hpp"
#include "core/sweep/output_path.hpp"
#include "core/sweep/policies.hpp"
#include "support/digest.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// These mistakes end with status 1 upstream, so their origin does not start with "--".
Node plain_error_node(const std::string& value, const std::string& flag) {
  return Node::from_value(value, "the flag --" + flag);
}

void apply_detector_flags(Node& root, const Arguments& arguments) {
  for (const auto& token : arguments.values("disable-detector")) {
    const auto* key = has_text(token, ":") ? "disable_detectors" : "disable_detector_tiers";
    Node list{.kind = Node::Kind::list};
    if (const auto* existing = root.find(key)) list.children = existing->items();
    list.children.push_back(plain_error_node(token, "disable-detector"));
    root.put(key, list);
  }
  for (const auto& [flag, key] : {std::pair{"stop-after-events", "events"}, std::pair{"max-trials", "max_trials"}}) {
    const auto value = arguments.value(flag);
    if (!value) continue;
    const bool is_a_cap = std::string_view(flag) == "max-trials" && asks_to_settle(root);
    (is_a_cap ? root : root.section("stop_after", "the flags")).put(key, plain_error_node(*value, flag));
  }
}

void fold_in_sidecars(Node& root, const Strings& sidecars) {
  Registry registry;
  if (const auto* own = root.find("mitigations")) registry.add_mitigations(*own, "the recipe");
  for (const auto& path : sidecars) {
    if (!is_regular_file(path)) throw UsageError(text_of("--mitigations-file: there is no file '{}'", path));
    const auto definitions = registry.add_sidecar(path);
    for (const auto& definition : definitions.children)
      root.section("mitigations", path).put(definition.key, definition);
  }
}

void apply_sweep_flags(Node& root, const Arguments& arguments) {
  for (const std::string flag :
       {"ticket", "trials", "profile-trials", "steps", "ahead", "warmup", "order", "seed", "env-passthrough-mode",
        "launcher", "ranks", "executor", "jobs", "devices", "budget"}) {
    apply_flag(root, replace_all(flag, "-", "_"), arguments, flag);
  }
  apply_flag(root, "timeout_per_trial", arguments, "timeout");
  apply_matrix_flags(root, arguments);
  if (const auto count = arguments.value("search"))
    set_from_flag(root, "search", "search", Value::Object{{"evaluations", *count}});
  if (arguments.has("race")) set_from_flag(root, "race", "race", true);
  for (const auto& [name, value] : labels_of_flags(arguments))
    root.section("labels", "--label").put(name, Node::from_value(value, "--label"));
  apply_detector_flags(root, arguments);
  apply_filter_flags(root, arguments);
  apply_counter_flags(root, arguments);
  apply_judging_flags(root, arguments);
  arguments.choice("mode", {"matrix"});
  for (const char* flag : {"workload", "environment-axis", "mitigation-axis"}) {
    if (!arguments.has(flag)) continue;
    throw UsageError(
        text_of("--{} belongs to ROCm/aorta's built-in workloads. This aorta wraps a command: put it after "
                "--, and the axes in a recipe.",
                flag));
  }
}

void load_recipe_file(const Arguments& arguments, SweepPlan& plan) {
  const auto path = arguments.value("recipe");
  plan.recipe_source.path = path;
  if (!path) {
    plan.resolved = Node::from_value(Value::Object{{"schema_version", 1}}, "the command line");
    return;
  }
  if (!path_exists(*path) || is_folder(*path)) throw UsageError(text_of("--recipe: there is no file '{}'", *path));
  if (is_summary_file(*path)) {
    const auto recipe = read_summarised_run(*path).manifest.recipe;
    // Its variables are inherited in their place, but there is no such way for a word of a command.
    if (holds_hidden_text(to_json(recipe)))
      fail("{} leaves out a credential that its commands need. Give the recipe itself with --recipe.", *path);
    plan.resolved = stored_recipe(recipe);
    return;
  }
  const auto bytes = read_document_bytes(*path);
  plan.recipe_source.sha256 = sha256(bytes);
  plan.resolved = parse_document(bytes, *path);
}

void choose_run_folder(const Arguments& arguments, SweepPlan& plan) {
  const auto output = arguments.value("output").value_or(arguments.value("output-dir").value_or("probe_results"));
  if (output.empty()) throw UsageError("--output is empty. Is a shell variable unset?");
  auto rank = own_rank();
  if (rank && rank->is_doubtful && !has_text(output, "%rank%")) rank.reset();
  if (rank && rank->size != 1) plan.own_rank = rank;
  plan.run_folder =
      path_join(expand_output_path(output, rank, plan.warnings),
                plan.recipe.ticket.value_or("").empty() ? "_no_ticket_" : folder_name(*plan.recipe.ticket));
}

}  // namespace

Flags sweep_flags() {
  return {heading("The run"),
          {"recipe", "FILE", "A recipe in YAML, TOML or JSON; flags override it"},
          {"output", "DIR", "The run directory is DIR/TICKET; default probe_results"},
          {"output-dir", "DIR", nullptr},
          {"ticket", "NAME", "Names the run directory; default _no_ticket_ (for aorta explain: explain, or try)"},
          {"label", "NAME=VALUE", "Record this with the run, for aorta history", true},
          {"fresh", nullptr, "Start over; the old run is kept under another name"},
          {"dry-run", nullptr, "Print each cell's exact command, and run nothing"},
          {"verbose,v", nullptr, "Print a line for every trial"},
          {"strict", nullptr, "Exit 3 unless every trial passes"},
          heading("How many trials"),
          {"trials", "N|auto", "Trials per cell; default 5. auto runs until the verdicts are settled"},
          {"max-trials", "N",
           "The most trials of a cell under --trials auto (default 60), --race, --search or --stop-after-events"},
          {"budget", "TIME", "Start no round that would end after this long, such as 30m"},
          {"race", nullptr, "Stop running each cell once it cannot be the best"},
          {"search", "N", "Try only N cells, each chosen by those before it, and race the best few"},
          {"profile-trials", "N", "Run the trials bare, and N more per cell under the profilers to explain them"},
          {"steps", "N", "Measure this many steady steps in each trial, and then end the command"},
          {"ahead", "auto|N|0",
           "How many Python trials may do their imports together, and then wait for their turn; auto applies when "
           "steps are the objective"},
          {"warmup", "N", "Runs per cell that are discarded first"},
          {"order", "interleaved|sequential", "Run the cells in rounds (the default), or one after another"},
          {"seed", "N", "Seeds the order of the cells in each round"},
          {"stop-after-events", "K", "End a cell after K failures; needs --max-trials"},
          heading("What is recorded"),
          {"collect", "A,B", "The collectors, in place of the recipe's", true},
          {"report", "A,B", "The reporters, in place of the recipe's", true},
          {"timeout", "TIME", "Stop a trial that takes longer"},
          {"disable-detector", "TIER[:ID]", "Turn off a tier of detectors, or one of them", true},
          {"mitigations-file", "FILE", "A JSON sidecar that defines more mitigations", true},
          {"env-passthrough-mode", "MODE", "inherit, or file to write probe.env as well"},
          heading("Where trials run"),
          {"launcher", "'mpirun -n 4'", "Start the command with this, and put the collectors inside each rank"},
          {"ranks", "0,4-7", "Profile only these ranks"},
          {"jobs", "N", "Run this many trials side by side; on Slurm, at most this many jobs"},
          {"devices", "0,1,2,3",
           "Run a trial on each of these GPUs at once; 0+1 gives a trial two. Not --device, which filters records"},
          {"executor", "local|slurm", "Where trials run; default local"},
          {"detach", nullptr, "Submit to Slurm and return; the same command picks the jobs up later"},
          {"mode", "MODE", nullptr},
          {"workload", "NAME", nullptr},
          {"environment-axis", "A,B", nullptr},
          {"mitigation-axis", "A,B", nullptr}};
}

Flags baseline_flags() {
  return {{"baseline", "CELL", "Compare the other cells with this one"},
          {"baseline-cell", "CELL", nullptr},
          {"equal-params", nullptr, "Compare only cells whose parameters are equal"}};
}

SweepPlan plan_from_arguments(const Arguments& arguments, const std::function<void(Node&)>& adapt) {
  SweepPlan plan;
  load_recipe_file(arguments, plan);
  auto& root = plan.resolved;
  if (adapt) adapt(root);
  if (const auto* ends = adapt ? nullptr : root.find("bisect"))
    ends->reject("this recipe is a bisection's; give it to aorta bisect");
  if (const auto* tried = adapt ? nullptr : root.find("try"))
    tried->reject("this recipe is from aorta explain --try; run that again");
  apply_sweep_flags(root, arguments);
  plan.sidecars = arguments.values("mitigations-file");
  fold_in_sidecars(root, plan.sidecars);
  try {
    plan.recipe = read_recipe(root);
  } catch (const Error& error) {
    if (root.find("workload") != nullptr && arguments.command) throw UsageError(error.what());
    throw;
  }
  choose_run_folder(arguments, plan);
  plan.cells = plan.recipe.steering.chooses_cells() ? strategy_of(plan)->first_cells() : plan_cells(root);
  baseline_index(plan.cells, root);
  if (std::ranges::any_of(plan.cells, [](const Cell& cell) { return cell.command.empty(); })) {
    throw UsageError("there is no command to run. Put it after --, or under 'command:' in the recipe.");
  }
  if (arguments.has("device") && !arguments.has("devices") && !arguments.has("collect") &&
      root.find("collect") == nullptr)
    plan.warnings.emplace_back(
        "--device only chooses whose records count, and no profiler is asked for. To run trials on certain GPUs, use "
        "--devices.");
  for (const auto& name : unused_params(root)) {
    plan.warnings.push_back(text_of("the parameter '{0}' changes nothing: no command or variable holds {{{0}}}", name));
  }
  return plan;
}

}  // namespace aorta
