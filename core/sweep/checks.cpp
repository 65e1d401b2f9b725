#include "core/sweep/checks.hpp"

#include "core/sweep/rounds.hpp"
#include "core/trial/figures/known_logs.hpp"
#include "core/trial/launcher/client.hpp"
#include "core/trial/ranks/launchers.hpp"
#include "core/trial/site.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

void require_program(const std::string& program, const Cell& cell) {
  if (const auto problem = why_not_runnable(in_folder(cell.folder, program), cell.env)) fail("{}", *problem);
}

// Of another host's files, only those below the working directory are sure to be here as well.
void require_on_other_host(const std::string& program, const Cell& cell) {
  if (has_text(program, "/") && !program.starts_with('/')) require_program(program, cell);
}

void check_typed_launcher(const SweepPlan& plan, const Collectors& collectors) {
  for (const auto& cell : plan.cells) {
    const auto flags = cell.launcher.empty() ? as_launcher_flags(cell.command) : std::nullopt;
    if (!flags) continue;
    if (collectors.collect_counters()) {
      fail("counters must be collected inside each rank, and not around the launcher. Use: aorta sweep run {}", *flags);
    }
    show_message("hint: the collectors go around the launcher here. To put them inside each rank, use: " + *flags);
    return;
  }
}

void check_one_aorta_per_rank(SweepPlan& plan, const Collectors& collectors) {
  const auto& recipe = plan.recipe;
  const auto refuse = [&](const char* what) {
    fail(
        "aorta was started as rank {} of a job, and its ranks {}. Start aorta once and let it launch them: aorta sweep "
        "run --launcher 'mpirun -n 4' -- COMMAND",
        plan.own_rank->number, what);
  };
  if (recipe.stop_after) refuse("cannot agree on when stop_after ends a cell");
  if (recipe.steps > 0) refuse("cannot agree on when they have enough steps");
  if (recipe.service) refuse("would each start a service of their own");
  if (recipe.steering.is_on()) refuse("cannot agree on when to stop, or on what to try next");
  if (!recipe.scaling.is_serial()) refuse("must run the same trial at once, which --jobs, --devices and Slurm prevent");
  if (!plan.cells.front().launcher.empty()) refuse("would each launch a job of their own");
  const auto launches =
      plan.cells.size() * static_cast<std::size_t>(recipe.trials + recipe.warmup) * collectors.passes();
  if (launches == 1) return;
  plan.warnings.push_back(
      text_of("aorta runs once per rank, and starts the command {} times in each. Ranks that communicate may fail or "
              "hang after the first; --launcher starts the whole job afresh each time.",
              launches));
}

// ROCm's runtime filters first, and HIP numbers what is left from 0. Slurm sets the other masks as well, on any GPU.
void check_against_rocr_mask(const Cell& cell, const Scaling& scaling, const Node& devices) {
  const auto mask = effective_value(cell.env, "ROCR_VISIBLE_DEVICES");
  if (!mask ||
      std::ranges::any_of(device_masks, [](const char* name) { return effective_value({}, name).has_value(); }))
    return;
  const auto count = std::ssize(split(*mask, ", "));
  for (const auto& device : split(join(scaling.devices, ","), ",")) {
    if (parse_integer(device).value_or(-1) < count) continue;
    devices.reject(text_of(
        "ROCR_VISIBLE_DEVICES={} leaves {}, numbered from 0, so there is no device {}; count that way, or unset it",
        *mask, count_of(static_cast<std::size_t>(count), "GPU"), device));
  }
}

void check_devices(const SweepPlan& plan) {
  const auto& scaling = plan.recipe.scaling;
  const auto& devices = plan.resolved.require("devices");
  if (scaling.on_slurm) devices.reject("Slurm hands out the GPUs; ask for them with 'gpus' under 'slurm:'");
  if (scaling.jobs > std::ssize(scaling.devices)) {
    devices.reject(text_of("{} jobs cannot each have one of {}; name more, or lower --jobs", *scaling.jobs,
                           count_of(scaling.devices.size(), "device")));
  }
  for (const auto& cell : plan.cells) check_against_rocr_mask(cell, scaling, devices);
  for (const char* mask : device_masks) {
    for (const auto& cell : plan.cells) {
      if (find_variable(cell.env, mask) != nullptr)
        devices.reject(text_of("cell {} sets {}, which chooses its GPU too; drop one of the two", cell.name, mask));
    }
    const auto allowed = effective_value({}, mask);
    for (const auto& device : allowed ? split(join(scaling.devices, ","), ",") : Strings()) {
      if (!contains(split(*allowed, ", "), device))
        devices.reject(
            text_of("the device {} is outside {}={}; choose from those, or unset it", device, mask, *allowed));
    }
  }
}

// Trials that run at once share the working directory, and on one host its ports and cores.
void warn_of_what_trials_share(SweepPlan& plan) {
  const auto& recipe = plan.recipe;
  for (const auto& pattern : recipe.collect_paths) {
    if (pattern.starts_with(artifact_dir_placeholder)) continue;
    plan.warnings.push_back(
        text_of("trials run side by side, so collect_paths '{}' may pick up another trial's files. Have the command "
                "write below {}.",
                pattern, artifact_dir_placeholder));
  }
  for (const auto& cell : plan.cells) {
    if (!cell.prepare.empty() && !recipe.service) {
      append_unique(plan.cautions,
                    "trials run side by side, so 'prepare' may change what another trial is using. Have it write below "
                    "$AORTA_ARTIFACT_DIR, or build with 'setup'.");
    }
    const auto clash = recipe.scaling.on_slurm ? std::nullopt : clash_on_one_host(cell.whole_command());
    if (clash) append_unique(plan.cautions, *clash);
  }
}

std::optional<std::string> describe_idle_devices(const SweepPlan& plan) {
  const auto& recipe = plan.recipe;
  const auto devices = recipe.scaling.lanes();
  const auto busy = trials_at_once(recipe, plan.cells.size());
  const auto trials = recipe.max_trials();
  const auto idle = [&](std::int64_t count) { return text_of("{} of the {} devices will sit idle", count, devices); };
  const auto* flag = recipe.stop_after ? "--max-trials" : "--trials";
  if (busy < devices && trials == 1 && !recipe.interleaved)
    return idle(devices - busy) + ", because cells run one after another. --order interleaved spreads them.";
  if (busy < devices && trials == 1)
    return text_of("{}, because there are fewer cells. {} {} uses all.", idle(devices - busy), flag, devices);
  if (busy < devices) {
    return text_of(
        "{}, because each round stays on one device, to compare like with like. {} {} uses all and takes no "
        "longer; --trials 1 spreads the cells over them, and gives no verdicts.",
        idle(devices - busy), flag, devices);
  }
  if (trials == 1 || trials % devices == 0 || recipe.stop_after) return std::nullopt;
  const auto spare = devices - trials % devices;
  return text_of("in the last round, {}. --trials {} takes no longer.", idle(spare), trials + spare);
}

void check_kept_servers(const SweepPlan& plan) {
  const auto& steering = plan.recipe.steering;
  if (!plan.recipe.service || plan.recipe.service->restart != Restart::never || !steering.is_on()) return;
  const auto has_the_first = [&](const Cell& cell) { return cell.server_key() == plan.cells.front().server_key(); };
  if (!steering.chooses_cells() && std::ranges::all_of(plan.cells, has_the_first)) return;
  plan.resolved.require("service").require("restart").reject(
      "only one server runs at a time, and a sweep that decides round by round needs each in every round. Use "
      "'round', or a fixed number of trials with no race, search or budget.");
}

void check_executor(SweepPlan& plan) {
  const auto& recipe = plan.recipe;
  const auto& scaling = recipe.scaling;
  if (!scaling.devices.empty()) check_devices(plan);
  const auto at_once = scaling.lanes();
  if (scaling.on_slurm ? scaling.jobs != 1 : at_once > 1) warn_of_what_trials_share(plan);
  if (const auto& endpoint = or_none(recipe.service).endpoint;
      endpoint && endpoint->port != port_placeholder && at_once > 1 && !scaling.on_slurm)
    plan.resolved.require("service").reject(
        text_of("servers that run side by side cannot all have port {}; use {}", endpoint->port, port_placeholder));
  if (recipe.stdin_source == "inherit" && (scaling.on_slurm || at_once > 1))
    plan.resolved.require("stdin").reject("trials that run side by side cannot share aorta's input; name a file");
  if (scaling.on_slurm && !recipe.interleaved) {
    plan.resolved.require("order").reject(
        "on Slurm each job runs whole rounds, so that all cells meet the same nodes. Use 'interleaved'.");
  }
  if (const auto hint = scaling.devices.empty() || recipe.steering.is_on() ? std::nullopt : describe_idle_devices(plan))
    show_message("hint: " + *hint);
  if (!scaling.on_slurm && scaling.devices.empty() && at_once > 1) {
    plan.warnings.push_back(text_of(
        "up to {} trials run at once and compete for this host, which affects their times; --devices gives each a GPU",
        at_once));
  }
}

void check_one_objective(const std::string& name, const SweepPlan& plan, const Collectors& collectors) {
  const auto& recipe = plan.recipe;
  const auto& given = plan.resolved.require("objective");
  Strings known{wall_time_metric, step_time_metric, steady_step_time_metric};
  for (const auto& metric : recipe.metrics) {
    if (metric.name == name && metric.better == Direction::neither)
      given.reject(
          text_of("the metric '{}' does not say which way is better; add 'better: lower' or 'better: higher'", name));
    if (metric.name == name) return;
    known.push_back(metric.name);
  }
  if (name == wall_time_metric) return;
  if (contains(known, name)) {
    if (!recipe.step_time_regex && !recipe.recognises_steps() && recipe.profile_trials == 0)
      given.reject("step times take --steps, or a pattern for them in --step-time or 'step_time_regex'");
    return;
  }
  // Counters, and other makers' collectors, may go by any name.
  if (collectors.collect_counters() || plan.collector_builds.is_object()) return;
  for (const auto& other : known) {
    if (edit_distance(lower(name), lower(other)) <= 2 || other == name + "_ms")
      given.reject(text_of("there is no metric '{}'. Did you mean '{}'?", name, other));
  }
}

}  // namespace

void check_objective(const SweepPlan& plan, const Collectors& collectors) {
  for (const auto& name : {plan.recipe.judging.objective, plan.recipe.judging.second_objective}) {
    if (name) check_one_objective(*name, plan, collectors);
  }
}

void check_requirements(const SweepPlan& plan, const Collectors& collectors) {
  // A profiler's figures may go by any name.
  if (collectors.has_profilers() || !collectors.samplers().empty() || plan.collector_builds.is_object()) return;
  Strings known{wall_time_metric, "user_time_ms", "system_time_ms", "peak_memory_mib"};
  known.insert(known.end(), {step_time_metric, steady_step_time_metric, item_rate_metric, loss_metric});
  for (const auto& metric : plan.recipe.metrics) known.push_back(metric.name);
  const auto check_gate = [&](const Gate& gate) {
    if (!gate.kernel && !contains(known, gate.metric) && !gate.metric.starts_with("benchmark"))
      show_warning(text_of("no trial will give the gated metric '{}', so its gate will trip.{}", gate.metric,
                           did_you_mean(gate.metric, known)));
  };
  std::ranges::for_each(plan.recipe.judging.gates, check_gate);
  std::ranges::for_each(plan.recipe.judging.limits, check_gate);
  for (const auto& setting : plan.cells.front().settings) known.push_back(setting.name);
  for (const auto& condition : plan.recipe.judging.requirements) condition.allow_names(known, "metric or axis");
}

void check_scaling(SweepPlan& plan, const Collectors& collectors) {
  const auto* ranks = plan.resolved.find("ranks");
  if (ranks != nullptr && !plan.own_rank && plan.cells.front().launcher.empty())
    ranks->reject("there are ranks to choose from only with a launcher, as in --launcher 'mpirun -n 4'");
  if (plan.own_rank) check_one_aorta_per_rank(plan, collectors);
  check_executor(plan);
  check_kept_servers(plan);
  check_typed_launcher(plan, collectors);
}

void require_command(const Cell& cell, const Scaling& scaling) {
  if (!cell.service.empty()) (scaling.on_slurm ? require_on_other_host : require_program)(cell.service.front(), cell);
  if (cell.launcher.empty()) {
    (scaling.on_slurm ? require_on_other_host : require_program)(cell.command.front(), cell);
    return;
  }
  if (changes_folder(cell.launcher)) return;  // each rank looks for itself
  const auto form = launch_form(cell.launcher, cell.command);
  if (!form.takes_script) require_on_other_host(cell.command.front(), cell);
  const auto& script = cell.command.front();
  if (form.takes_script && form.command[1] != "-m" && !script.starts_with('/') &&
      !path_exists(path_join(cell.folder.empty() ? "." : cell.folder, script)))
    fail("the script '{}' was not found", script);
}

void check_runnable(SweepPlan& plan, Collectors& collectors) {
  const auto& scaling = plan.recipe.scaling;
  if (environment_value("AORTA_LOGS_PATH")) known_step_formats();  // a fault in those would show only after a trial
  const auto& input = plan.recipe.stdin_source;
  if (input && *input != "inherit" && (!path_exists(*input) || is_folder(*input))) {
    plan.resolved.require("stdin").reject(text_of("there is no file '{}'; name a file, or say 'inherit'", *input));
  }
  for (const char* tool : {"sbatch", "squeue", "scancel", "scontrol"}) {
    if (scaling.on_slurm && !find_program(tool, search_path({})))
      fail("the Slurm executor needs {}, which was not found on PATH. Run aorta on a login node.", tool);
  }
  const auto require_where_trials_run = scaling.on_slurm ? require_on_other_host : require_program;
  for (const auto& cell : plan.cells) {
    if (cell.launcher.empty() && !scaling.on_slurm && !cell.folder.empty()) collectors.probe(cell, plan.warnings);
    if (!cell.folder.empty()) continue;  // it is yet to be checked out
    // The first of these may build the others.
    if (!cell.setup.empty()) {
      require_program(cell.setup.front(), cell);
    } else if (!cell.prepare.empty()) {
      require_where_trials_run(cell.prepare.front(), cell);
    }
    if (cell.setup.empty() && (cell.prepare.empty() || !has_text(cell.command.front(), "/")))
      require_command(cell, scaling);
    if (!cell.launcher.empty()) require_where_trials_run(cell.launcher.front(), cell);
    if (cell.launcher.empty() && !scaling.on_slurm) collectors.probe(cell, plan.warnings);
  }
}

}  // namespace aorta
