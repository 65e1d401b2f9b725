#include "core/sweep/slurm/task.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <map>
#include <set>
#include <thread>

#include "core/store/run.hpp"
#include "core/store/snapshot.hpp"
#include "core/store/trial_files.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/rounds.hpp"
#include "core/sweep/slurm/array_folder.hpp"
#include "core/sweep/slurm/tools.hpp"
#include "core/trial/runner.hpp"
#include "support/console.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// Interrupts this process, and so its trial, once aorta has given the task's rounds to another or cancelled them.
class Lease {
 public:
  explicit Lease(std::string path)
      : path_(std::move(path)), watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

  void check() const {
    throw_if_interrupted();
    if (!is_held()) throw Interrupted{};
  }

 private:
  // Opening makes a network file system ask its server, where stat may answer from a cache.
  bool is_held() const {
    const UniqueFd file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    return file.is_open() || (errno != ENOENT && errno != ESTALE);
  }

  void watch(const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never_notified;
    while (is_held()) {
      if (never_notified.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) return;
    }
    ::kill(::getpid(), SIGTERM);
  }

  std::string path_;
  std::jthread watcher_;
};

// A process cannot see itself being stopped, only being continued.
std::atomic<int> times_continued{0};

void count_continuations() {
  struct sigaction action {};
  action.sa_handler = [](int) { ++times_continued; };
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGCONT, &action, nullptr);
}

Placement placement_in_job() {
  auto placement = local_placement();
  placement.host = environment_value("SLURMD_NODENAME").value_or(placement.host);
  // The masks may count from 0 within a job; this counts as the node does.
  placement.device = environment_value("SLURM_JOB_GPUS");
  const auto array = environment_value("SLURM_ARRAY_JOB_ID");
  if (array) placement.job = text_of("{}_{}", *array, environment_value("SLURM_ARRAY_TASK_ID").value_or("0"));
  return placement;
}

class SlurmTask {
 public:
  SlurmTask(const ArrayInstructions& instructions, const Lease& lease)
      : instructions_(instructions),
        lease_(lease),
        cells_(instructions.cells),
        recipe_(read_recipe(stored_recipe(instructions.recipe))),
        policy_(policy_of(recipe_)),
        placement_(placement_in_job()),
        worker_(instructions.collectors.timeout),
        collectors_(worker_, instructions.collectors, Collectors::Purpose::whole_trials, warnings_),
        runner_(recipe_, collectors_, {placement_}) {
    for (const auto& cell : cells_) {
      if (cell.is_skipped) continue;
      const auto first = cell.prepare.empty() ? cell.whole_command() : cell.prepare;
      if (const auto problem = why_not_runnable(in_folder(cell.folder, first.front()), cell.env)) fail("{}", *problem);
      if (cell.launcher.empty()) collectors_.probe(cell, warnings_);
    }
    for (const auto& warning : warnings_) show_warning(warning);
  }

  void run_round(std::int64_t round) {
    for (const auto cell :
         sharing_servers(cells_to_run(round), [&](std::size_t at) -> const Cell& { return cells_[at]; })) {
      if (!is_wanted(cell, round)) continue;
      if (!recipe_.service && warmed_.insert(cell).second) warm_up(cell);
      run_trial(cell, round);
    }
  }

  // Slurm signals a job's processes one by one, and its srun steps apart from the rest, so a command may end, even with
  // status 0, before this process hears anything. Only the controller knows first. Short trials share one question.
  void confirm_and_store() {
    if (unconfirmed_.empty()) return;
    lease_.check();
    if (is_being_ended(placement_.job.value_or(""))) throw Interrupted{};
    asked_at_ = monotonic_seconds();
    for (const auto& [cell, trial] : std::exchange(unconfirmed_, {})) {
      lease_.check();
      store_trial(paths(cell, trial.index), cells_[cell], cells_[cell].fingerprint, trial);
      if (is_event(trial))
        open_file(text_of("{}/{}", events_folder(run_folder(), cells_[cell].name), trial.index), O_WRONLY | O_CREAT);
    }
  }

 private:
  const std::string& run_folder() const { return instructions_.run_folder; }
  TrialPaths paths(std::size_t cell, std::int64_t round) const {
    return {path_join(run_folder(), cells_[cell].name), round};
  }

  bool is_wanted(std::size_t cell, std::int64_t round) const {
    if (cells_[cell].is_skipped) return false;
    // Of what other jobs have run, only the trials that can stop a cell are shared.
    CellHistory history;
    history.assigned.to = round + 1;
    if (const auto verdict = policy_->stopping_verdict()) {
      for (const auto& name : list_folder(events_folder(run_folder(), cells_[cell].name)))
        history.add(parse_integer(name).value_or(round), *verdict);
    }
    return round < policy_->trials_wanted(history);
  }

  // A round that was begun on other hardware is run again from the start, so that its times can be compared. Trials
  // that did not pass stay: they give no times, and may be the rare failure that the sweep is after.
  std::vector<std::size_t> cells_to_run(std::int64_t round) const {
    std::vector<std::size_t> cells;
    std::vector<std::size_t> from_elsewhere;
    for (const auto cell : round_order(cells_.size(), recipe_.seed, static_cast<std::uint64_t>(round))) {
      if (!is_wanted(cell, round)) continue;
      const auto stored = read_trial_outline(paths(cell, round));
      const bool is_redone = stored && stored->verdict == TrialVerdict::pass && instructions_.paired &&
                             !stored->placement.is_same_hardware(placement_);
      if (is_redone) from_elsewhere.push_back(cell);
      if (is_redone || !stored || !stored->ran) cells.push_back(cell);
    }
    if (cells.size() == from_elsewhere.size()) return {};
    lease_.check();
    for (const auto cell : from_elsewhere) remove_tree(paths(cell, round).record());
    return cells;
  }

  void warm_up(std::size_t cell) {
    for (std::int64_t count = 1; count <= recipe_.warmup; ++count) {
      lease_.check();
      const auto trial = runner_.warm_up(cells_[cell], paths(cell, 0).cell_folder, count);
      if (const auto note = note_of_warm_up(cells_[cell], trial)) warm_up_notes_[cell] = *note;
    }
  }

  // Pre-emption may suspend a job. The pause would count towards the trial's wall time and its timeout.
  TrialResult run_without_a_pause(std::size_t cell, std::int64_t round) {
    for (std::int64_t attempt = 0; attempt <= recipe_.scaling.slurm.retries; ++attempt) {
      lease_.check();
      const int before = times_continued;
      auto trial = runner_.run(cells_[cell], paths(cell, round));
      if (times_continued == before) return trial;
      // SIGCONT also comes just before the SIGTERM that ends a job.
      lease_.check();
      if (is_being_ended(placement_.job.value_or(""))) throw Interrupted{};
      show_warning("Slurm suspended a job in the middle of a trial, so that attempt does not count");
    }
    confirm_and_store();
    throw Interrupted{};
  }

  void run_trial(std::size_t cell, std::int64_t round) {
    constexpr double seconds_between_questions = 10;
    auto trial = run_without_a_pause(cell, round);
    if (warm_up_notes_.contains(cell)) trial.notes.insert(trial.notes.begin(), warm_up_notes_[cell]);
    unconfirmed_.emplace_back(cell, std::move(trial));
    if (is_event(unconfirmed_.back().second) || !asked_at_ ||
        monotonic_seconds() - *asked_at_ >= seconds_between_questions)
      confirm_and_store();
  }

  bool is_event(const TrialResult& trial) const { return trial.verdict() == policy_->stopping_verdict(); }

  const ArrayInstructions& instructions_;
  const Lease& lease_;
  const std::vector<JobCell>& cells_;
  Recipe recipe_;
  std::unique_ptr<Policy> policy_;
  Placement placement_;
  Strings warnings_;
  Worker worker_;
  Collectors collectors_;
  TrialRunner runner_;

  std::set<std::size_t> warmed_;
  std::map<std::size_t, std::string> warm_up_notes_;
  std::vector<std::pair<std::size_t, TrialResult>> unconfirmed_;
  std::optional<double> asked_at_;
};

TaskEnd run_task_rounds(const ArrayFolder& folder, const ArrayInstructions& instructions, std::int64_t task) {
  const Lease lease(folder.lease(task));
  try {
    lease.check();
    const auto& working_directory = instructions.working_directory;
    if (::chdir(working_directory.c_str()) != 0) fail_errno("enter", working_directory);
    SlurmTask running(instructions, lease);
    for (const auto round : instructions.tasks.at(static_cast<std::size_t>(task))) running.run_round(round);
    running.confirm_and_store();
    return {take_snapshot()};
  } catch (const Error& error) {
    // Slurm's signal ends our helpers too, and perhaps first.
    lease.check();
    const auto placement = placement_in_job();
    if (is_being_ended(placement.job.value_or(""))) throw Interrupted{};
    return {.error = text_of("on the node {}: {}", placement.host, error.what())};
  }
}

}  // namespace

int run_slurm_task(const std::string& array_folder) {
  catch_interrupts();
  count_continuations();
  const ArrayFolder folder{array_folder};
  const auto instructions = read_json_file<ArrayInstructions>(folder.instructions());
  // Where arrays are off these can only be inherited, from a job that aorta was started in.
  for (const char* name : {"SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"}) {
    if (!instructions.is_array) ::unsetenv(name);
  }
  const auto task = parse_integer(environment_value("SLURM_ARRAY_TASK_ID").value_or("")).value_or(0);
  try {
    const auto end = run_task_rounds(folder, instructions, task);
    write_file(folder.end(task), to_json(end));
    return end.error ? exit_error : exit_ok;
  } catch (const Interrupted&) {
    show_message("signalled or pre-empted");
    write_file(folder.stopped(task), "");
    return exit_error;
  }
}

}  // namespace aorta
