#include "core/trial/runner.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>

#include "core/model/secrets.hpp"
#include "core/model/steps.hpp"
#include "core/store/redactor.hpp"
#include "core/trial/artifacts.hpp"
#include "core/trial/figures/figures.hpp"
#include "core/trial/hook.hpp"
#include "core/trial/inputs.hpp"
#include "core/trial/ranks/launched_job.hpp"
#include "core/trial/ranks/launchers.hpp"
#include "core/trial/service/served_trial.hpp"
#include "core/trial/steps/step_watch.hpp"
#include "support/console.hpp"
#include "support/digest.hpp"
#include "support/install.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

std::string last_line(int fd, const std::string& path) {
  const auto lines = split(read_before(fd, open_file_size(fd), 400, path), "\r\n");
  return lines.empty() ? "" : printable(lines.back());
}

// The command may have swapped any of these for a link. Returns whether the trial's own folder was there.
bool secure_folders(const TrialPaths& paths) {
  ensure_real_folder(paths.cell_folder);
  ensure_real_folder(paths.records_folder);
  return ensure_real_folder(paths.logs_folder);
}

void start_clean(const TrialPaths& paths) {
  if (secure_folders(paths)) {  // left by a trial that was cut short
    remove_tree(paths.record());
    remove_tree(paths.logs_folder);
    ensure_real_folder(paths.logs_folder);
  }
  if (path_exists(paths.artifact_root)) remove_tree(paths.artifact_root);
}

// It is a likely name for the command's own results, too.
void rescue_own_result(const Recipe& recipe, const TrialPaths& paths, Strings& notes) {
  if (!path_exists(paths.result())) return;
  rename_path(paths.result(), paths.logs_folder + "/result.command.json");
  if (std::ranges::count(recipe.metrics, "result.json", &DeclaredMetric::file) > 0) return;
  notes.emplace_back("the command's result.json is kept as result.command.json, because aorta needs that name");
}

// A message if a value cannot be written as one line.
std::optional<std::string> write_env_file(Variables env, const TrialPaths& paths) {
  std::ranges::sort(env, {}, &Variable::name);
  std::string text;
  for (const auto& [name, value] : env) {
    if (value && value->find_first_of("\r\n") != std::string::npos) {
      return text_of("the value of {} holds a line break, which probe.env cannot; use env_passthrough_mode: inherit",
                     name);
    }
    if (value) text += text_of("{}={}\n", name, *value);
  }
  write_file(paths.logs_folder + "/probe.env", text, 0600);
  return std::nullopt;
}

void refuse_env_file(const std::string& problem, const TrialPaths& paths, TrialResult& trial) {
  trial.ending.start_error = problem;
  trial.ending.exit_code = 2;
  trial.findings.errors.emplace_back(env_file_detector);
  trial.findings.add_evidence(env_file_detector, problem);
  trial.notes.push_back(problem);
  write_file(paths.logs_folder + "/stdout.log", "");
  write_file(paths.logs_folder + "/stderr.log", problem + "\n");
}

const std::string& own_sitting() {
  static const auto id = sha256(text_of("{} {} {}", host_name(), ::getpid(), monotonic_seconds())).substr(0, 16);
  return id;
}

// With each stand-in for a credential replaced by the credential. Where that is not known, it is inherited.
Variables with_secrets(Variables env, const Recipe& recipe) {
  for (auto& [name, value] : env) {
    if (!value || !holds_hidden_text(*value)) continue;
    const auto* secret = find_named(recipe.secrets, *value);
    value = secret != nullptr ? *secret : environment_value(name.c_str());
  }
  return env;
}

// Whoever later reports on the run or bundles it may not know these credentials: those that a bisection varies, and
// those in this environment. The first are stored nowhere, so they go from the logs too.
void hide_passing_secrets(const Recipe& recipe, const TrialPaths& paths, TrialResult& trial) {
  if (recipe.secrets.empty() && trial.findings.evidence.empty()) return;
  Redactor redactor;
  for (const auto& [stand_in, secret] : recipe.secrets) redactor.remember(secret);
  for (auto& evidence : trial.findings.evidence) evidence.text = redactor.without_known_values(evidence.text);
  for (const auto& path : recipe.secrets.empty() ? Strings() : list_files(paths.logs_folder)) {
    const auto log = path.ends_with(".log") ? read_file(path) : "";
    if (const auto clean = redactor.without_known_values(log); clean != log) write_file(path, clean);
  }
}

std::string log_suffix(std::uint32_t pass) { return pass == 0 ? ".log" : text_of(".pass{}.log", pass); }

}  // namespace

Placement local_placement() { return {.host = host_name(), .job = environment_value("SLURM_JOB_ID")}; }

Variables trial_variables(const Cell& cell, const Recipe& recipe, const TrialPaths& paths, std::int64_t index) {
  auto env = cell.env;
  set_variable(env, {"AORTA_CELL", cell.name});
  set_variable(env, {"AORTA_TRIAL", std::to_string(index)});
  set_variable(env, {"AORTA_ARTIFACT_DIR", paths.logs_folder});
  add_hook_variables(recipe, paths, index, env);
  if (recipe.env_passthrough_mode == "file") set_variable(env, {"AORTA_ENV_FILE", paths.logs_folder + "/probe.env"});
  return env;
}

std::optional<std::string> note_of_warm_up(const Cell& cell, const TrialResult& warm_up) {
  if (warm_up.passed()) return std::nullopt;
  const auto& evidence = warm_up.findings.evidence;
  auto note = text_of("cell {}: a warm-up did not pass{}", cell.name,
                      evidence.empty() ? "" : ": " + abbreviate(evidence.front().text, 200));
  show_warning(note);
  return note;
}

TrialRunner::TrialRunner(const Recipe& recipe, Collectors& collectors, Site site)
    : recipe_(recipe),
      collectors_(collectors),
      site_(std::move(site)),
      chatter_(collectors.chatter_patterns()),
      classifier_(recipe, chatter_),
      samplers_(collectors.timeout()),
      keeper_(recipe),
      no_input_(open_file("/dev/null", O_RDONLY)) {}

std::optional<std::string> TrialRunner::run_hook(const char* hook, const Cell& cell, const WrappedCommand& command,
                                                 const std::string& log, std::optional<double> timeout,
                                                 DiskWatch* disks) {
  const auto& argv = command.argv;
  if (argv.empty()) return std::nullopt;
  const auto output = create_log(log);
  LaunchOptions options{.streams = {no_input_.get(), output.get(), output.get()},
                        .timeout = timeout,
                        .grace = recipe_.grace,
                        .folder = cell.folder};
  if (disks != nullptr) {
    options.watch_interval = DiskWatch::interval_seconds;
    options.watch = [disks] {
      disks->look();
      return false;
    };
  }
  const auto ending = launcher_.run(argv, command.env, options);
  if (ending.is_clean()) return std::nullopt;
  if (disks != nullptr)
    disks->throw_if_one_filled(read_before(output.get(), open_file_size(output.get()), longest_log_match, log));
  const auto line = last_line(output.get(), log);
  return text_of("{} failed (see {}): {} {}{}", hook, base_name(log),
                 ending.start_error ? "" : "`" + shell_words(argv) + "`", ending.describe(),
                 line.empty() ? "" : ": " + line);
}

std::optional<std::string> TrialRunner::set_up(const Cell& cell, const std::string& cell_folder) {
  if (cell.setup.empty()) return std::nullopt;
  auto env = with_secrets(cell.env, recipe_);
  set_variable(env, {"AORTA_CELL", cell.name});
  DiskWatch disks({cell_folder, cell.folder});
  return run_hook("setup", cell, {cell.setup, env}, cell_folder + "/setup.log", std::nullopt, &disks);
}

std::unique_ptr<WayToRun> TrialRunner::choose_way(const TrialContext& context) {
  if (!context.cell.service.empty()) return std::make_unique<ServedTrial>(context, keeper_);
  if (!context.cell.launcher.empty()) return std::make_unique<LaunchedJob>(context);
  return std::make_unique<PlainTrial>(context);
}

// Returns when it is the trial's turn. Null if the command is yet to be started.
std::unique_ptr<HeldStart> TrialRunner::start_ahead(const TrialContext& context, const WrappedCommand& command,
                                                    const LaunchOptions& options) {
  if (!take_turn_) return nullptr;
  // The hook writes there as soon as PyTorch is imported.
  if (const auto clock = effective_value(command.env, "AORTA_CLOCK_FOLDER")) ensure_real_folder(*clock);
  // A profiler's own process, around the command, would not keep still.
  auto held = command.argv == context.trial.argv ? std::make_unique<HeldStart>() : nullptr;
  if (held && !held->start(launcher_, command.argv, command.env, options)) {
    held.reset();
    for (const int log : {options.streams[1], options.streams[2]}) {
      if (::ftruncate(log, 0) != 0 || ::lseek(log, 0, SEEK_SET) != 0)
        fail_errno("empty the logs in", context.paths.logs_folder);
    }
  }
  std::exchange(take_turn_, {})();
  return held;
}

TrialResult TrialRunner::run_ahead(const Cell& cell, const TrialPaths& paths, const std::function<void()>& await_turn) {
  return run_as(cell, paths, paths.index, await_turn);
}

// Runs the command under the detectors and the samplers.
Ending TrialRunner::run_command(const TrialContext& context, const WayToRun& way, const WrappedCommand& command,
                                std::uint32_t pass, Findings& findings) {
  const auto& paths = context.paths;
  const auto suffix = log_suffix(pass);
  const auto out = create_log(paths.logs_folder + "/stdout" + suffix);
  const auto err = create_log(paths.logs_folder + "/stderr" + suffix);
  if (way.has_broken_down()) return {.exit_code = 1};
  const bool inherits = recipe_.stdin_source == "inherit";
  const auto input_file = recipe_.stdin_source && !inherits ? open_file(*recipe_.stdin_source, O_RDONLY) : UniqueFd();
  const int input = inherits ? STDIN_FILENO : (input_file.is_open() ? input_file : no_input_).get();

  Logs logs{out.get(), err.get(), suffix};
  // srun answers one SIGINT with a status line, and the SIGKILL that follows would leave its ranks running.
  const bool may_be_srun = way.starts_a_launcher() || launcher_kind(command.argv) != LauncherKind::other;
  const auto held = start_ahead(context, command,
                                {.streams = {input, out.get(), err.get()},
                                 .timeout = recipe_.timeout,
                                 .grace = recipe_.grace,
                                 .folder = context.cell.folder});
  const double began = monotonic_seconds();
  const auto is_overdue = [&] { return held && recipe_.timeout && monotonic_seconds() > began + *recipe_.timeout; };
  classifier_.begin(logs, launcher_.pid());
  StepWatch steps(recipe_, paths, context.trial.index, logs, chatter_);
  double next_check = monotonic_seconds() + classifier_.poll_interval();
  const auto should_stop = [&] {
    if (steps.has_enough() || is_overdue()) return true;
    if ((recipe_.steps > 0 || held) && monotonic_seconds() < next_check) return false;
    next_check = monotonic_seconds() + classifier_.poll_interval();
    return classifier_.should_kill() || way.has_broken_down();
  };
  const double interval =
      std::min(classifier_.poll_interval(), recipe_.steps > 0 || held ? StepWatch::poll_seconds : HUGE_VAL);
  const LaunchOptions options{{input, out.get(), err.get()},
                              recipe_.timeout,
                              recipe_.grace,
                              should_stop,
                              interval,
                              !may_be_srun,
                              context.cell.folder};
  auto roots = way.other_process_trees();
  roots.insert(roots.begin(), static_cast<std::uint64_t>(launcher_.pid()));
  Ending ending;
  samplers_.measure(
      pass == 0 ? context.collectors.samplers() : std::vector<ChosenPlugin>(), command.env, roots,
      [&] {
        if (held) held->let_go();
        ending = held ? launcher_.watch(options) : launcher_.run(command.argv, command.env, options);
      },
      context.trial);
  if (held) {
    context.trial.sitting.value().started_ahead = true;
    ending.wall_ns = std::llround(1e9 * (monotonic_seconds() - began));
  }
  if (ending.start_error) write_all(err.get(), *ending.start_error + "\n", paths.logs_folder);
  secure_folders(paths);
  steps.correct(ending);
  if (ending.stopped_by_watch && is_overdue())
    std::tie(ending.stopped_by_watch, ending.timed_out, ending.exit_code) = std::tuple(false, true, -1);
  findings = classifier_.classify(ending, paths.logs_folder);
  note_idle_switches(command.env, paths.logs_folder, findings);
  if (ending.had_enough_steps) logs.ends = or_none(ending.logs_at_stop);
  if (pass == 0 && !ending.start_error)
    read_figures(recipe_, logs, chatter_, paths.logs_folder, steps.timed_steps(), findings);
  if (pass == 0 && recipe_.steps > 0 && !findings.step_definition && findings.failures.empty() && !ending.start_error)
    findings.notes.push_back("the command gave no steps. " + advice_on_finding_steps(recipe_));
  return ending;
}

// False if the command could not be started.
bool TrialRunner::take_pass(const TrialContext& context, WayToRun& way, std::uint32_t pass) {
  auto& trial = context.trial;
  const auto argv_of_first_pass = trial.argv;
  const auto command = way.begin_pass(pass);
  trial.setup_error = command.refusal;
  if (command.refusal) return false;
  Findings findings;
  const auto ending = run_command(context, way, command, pass, findings);
  way.add_findings(pass, findings);
  if (ending.stragglers > 0) append_unique(trial.notes, "the command left processes running, and aorta ended them");
  for (const auto& note : findings.notes) append_unique(trial.notes, note);
  for (const auto& aside : findings.asides) append_unique(trial.asides, aside);
  // Figures come from the first pass. A later one can only fail the trial.
  if (pass == 0 || (trial.passed() && findings.verdict() != TrialVerdict::pass)) {
    trial.ending = ending;
    trial.findings = std::move(findings);
  } else {
    trial.argv = argv_of_first_pass;
  }
  if (ending.start_error) return false;
  trial.setup_error = way.end_pass(ending, pass, context.paths.logs_folder + "/stderr" + log_suffix(pass));
  return !trial.setup_error;
}

void TrialRunner::run_passes(const Cell& cell, const TrialPaths& paths, const Variables& env, TrialResult& trial) {
  std::optional<Collectors> bare;
  if (recipe_.runs_bare(trial.index)) bare.emplace(collectors_).leave_out_profilers();
  auto& collectors = bare ? *bare : collectors_;
  Collectors::Session session(collectors, paths, trial.notes);
  const auto hook = [&](const char* name, const WrappedCommand& command, const std::string& log) {
    auto problem = run_hook(name, cell, command, path_join(paths.logs_folder, log), recipe_.timeout);
    secure_folders(paths);
    return problem;
  };
  const TrialContext context{recipe_, cell, paths, env, collectors, session, classifier_, trial, hook};
  const auto way = choose_way(context);
  trial.setup_error = way->prepare();
  if (trial.setup_error) return;
  for (std::uint32_t pass = 0; pass < collectors.passes() && (trial.passed() || site_.runs_every_pass); ++pass) {
    if (!take_pass(context, *way, pass)) return;
  }
  way->conclude();
  trial.metrics = trial.findings.printed;
  // Steps that give no mean, as when most were unreadable, give no steady mean either.
  if (trial.metrics.has(step_time_metric)) add_steady_step_time(trial);
  session.read(cell, trial);
  conclude_sampling(trial);
  // It would lack the start.
  if (or_none(trial.sitting).started_ahead)
    std::erase_if(trial.metrics.all, [](const Metric& each) { return each.info.name == wall_time_metric; });
}

void TrialRunner::prune_files(const TrialPaths& paths, TrialResult& trial) const {
  if (!recipe_.retention || trial.setup_error) return;
  const auto verdict = trial.verdict();
  const auto& keep = *recipe_.retention;
  const auto& level = trial.passed() ? keep.on_pass : (verdict == TrialVerdict::fail ? keep.on_fail : keep.on_error);
  trial.findings.capture.set("retention", apply_retention(level, paths, trial.collected_paths));
}

TrialResult TrialRunner::warm_up(const Cell& cell, const std::string& cell_folder, std::int64_t count) {
  // Other devices and nodes warm the same cell up at the same time.
  const auto scratch =
      text_of("{}/{}-{}-{}", cell_folder, warm_up_prefix, folder_name(site_.placement.host), ::syscall(SYS_gettid));
  ensure_real_folder(cell_folder);
  auto trial = run_as(cell, TrialPaths(scratch, 0), -count);
  if (ensure_real_folder(cell_folder)) remove_tree(scratch);
  return trial;
}

TrialResult TrialRunner::run_as(const Cell& cell, const TrialPaths& paths, std::int64_t index,
                                const std::function<void()>& await_turn) {
  TrialResult trial;
  trial.index = index;
  trial.argv = cell.whole_command();
  trial.placement = site_.placement;
  trial.sitting = {own_sitting(), recipe_.interleaved, site_.lanes};
  trial.env_passthrough_mode = recipe_.env_passthrough_mode;
  trial.started_at_us = microseconds_since_1970();
  start_clean(paths);
  auto env = with_secrets(trial_variables(cell, recipe_, paths, index), recipe_);
  for (const char* mask : device_masks) {
    if (site_.masks_devices) set_variable(env, {mask, site_.placement.device});
  }

  if (const auto problem = recipe_.env_passthrough_mode == "file"
                               ? write_env_file(with_secrets(cell.env, recipe_), paths)
                               : std::nullopt) {
    refuse_env_file(*problem, paths, trial);
    return trial;
  }
  InputWatch inputs(cell);
  auto patterns = recipe_.collect_paths;
  for (auto& pattern : patterns) {
    if (!cell.folder.empty() && !pattern.starts_with('/') && !pattern.starts_with(artifact_dir_placeholder))
      pattern = path_join(cell.folder, pattern);
  }
  auto earlier_files = stamp_matches(patterns);
  // What other trials do while this one waits is none of its doing.
  const auto take_turn = [&] {
    await_turn();
    trial.started_at_us = microseconds_since_1970();
    inputs = InputWatch(cell);
    earlier_files = stamp_matches(patterns);
  };
  take_turn_ = await_turn ? std::function<void()>(take_turn) : nullptr;
  run_passes(cell, paths, env, trial);
  take_turn_ = nullptr;
  if (trial.setup_error) {
    trial.findings = Findings();
    trial.findings.add_evidence("setup", *trial.setup_error);
    trial.notes.push_back(*trial.setup_error);
  }
  trial.inputs = inputs.finish();
  hide_passing_secrets(recipe_, paths, trial);
  rescue_own_result(recipe_, paths, trial.asides);
  if (trial.launched()) trial.collected_paths = collect_artifacts(patterns, paths, earlier_files, trial.asides);
  trial.notes.insert(trial.notes.end(), trial.asides.begin(), trial.asides.end());
  prune_files(paths, trial);
  return trial;
}

}  // namespace aorta
