#include "core/sweep/slurm/executor.hpp"

#include <fcntl.h>

#include <csignal>

#include "core/store/run.hpp"
#include "core/sweep/ledger.hpp"
#include "core/sweep/slurm/job_arrays.hpp"
#include "core/sweep/slurm/tools.hpp"
#include "support/console.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

constexpr std::int64_t usual_most_jobs = 1000;
constexpr std::size_t most_tasks_queued = 5000;
constexpr double first_poll_seconds = 2;
constexpr std::string_view warning_label = "warning: ";

std::string why_lost(const JobArray& array, std::int64_t task, const QueuedTask* queued) {
  const auto state = queued != nullptr ? queued->state : "";
  if (state == "TIMEOUT" || (queued != nullptr && queued->reason == "TimeLimit"))
    return "reached its time limit (raise slurm.time_limit)";
  if (state == "NODE_FAIL" || (queued != nullptr && queued->reason == "NodeDown")) return "lost its node";
  if (state == "PREEMPTED") return "was pre-empted";
  if (state == "CANCELLED") return "was cancelled";
  const auto log = try_read_file(array.folder.log(task));
  if (!log && state == "FAILED")
    return text_of("failed and left no log (can the nodes write to {}?)", parent_folder(array.folder.path));
  auto lines = split(log.value_or(""), "\n");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with(warning_label); });
  return text_of("ended early{}{}", state.empty() || state == "COMPLETING" ? "" : " as " + state,
                 lines.empty() ? "" : text_of(" ({})", abbreviate(lines.back(), 300)));
}

class SlurmExecutor final : public Executor {
 public:
  SlurmExecutor(const SweepPlan& plan, const Collectors& collectors, const RunDirectory& directory, Ledger& ledger,
                bool detach)
      : plan_(plan),
        recipe_(plan.recipe),
        collectors_(collectors),
        directory_(directory),
        ledger_(ledger),
        scheduler_(ledger.scheduler()),
        detach_(detach) {}

  SweepEnd run(const Batch& batch) override {
    if (batch.rounds == 0) return {};
    batch_ = batch;
    arrays_ = find_job_arrays(directory_.real());
    waiting_.clear();
    counts_losses_ = arrays_.empty();
    pick_up();
    submit();
    const double started = monotonic_seconds();
    while (!is_over()) {
      if (detach_ && interrupt_count() == 0 && !is_holding_back_) return leave();
      ledger_.show_activity(count_of(open_tasks(), "Slurm job") + " to go");
      // A look at the run directory costs the controller nothing, so that is how jobs are seen to end.
      if (wait_for(-1, 0, std::clamp((monotonic_seconds() - started) / 100, 0.1, 2.0), 0) == Wait::interrupted) {
        if (last_interrupt_signal() == SIGHUP) return leave();
        take_ends();
        cancel_slurm_jobs(directory_.real());
        throw Interrupted{};
      }
      take_ends();
      const bool is_due = monotonic_seconds() >= next_poll_;
      if (is_due) poll();
      if (is_due || arrays_.empty() || is_holding_back_) submit();
    }
    // Any jobs left hold only trials that the policy or an error has made pointless.
    cancel_slurm_jobs(directory_.real());
    return {.problem = problem()};
  }

 private:
  bool is_over() const {
    return error_ || (arrays_.empty() && waiting_.empty()) ||
           (scheduler_.policy().stopping_verdict() && !scheduler_.has_work(batch_));
  }

  std::size_t open_tasks() const {
    std::size_t count = 0;
    for (const auto& array : arrays_) count += array.open_tasks.size();
    return count;
  }

  std::optional<std::string> problem() const {
    if (error_ || given_up_ == 0 || !scheduler_.has_work(batch_)) return error_;
    return text_of("{} did not finish in {}; the last job {}. Run the same command again to resume.",
                   count_of(given_up_, "round"),
                   count_of(static_cast<std::size_t>(recipe_.scaling.slurm.retries) + 1, "attempt"), last_loss_);
  }

  SweepEnd leave() const {
    print_line(
        text_of("{} left with Slurm for {}{}. Run the same command again to pick them up.",
                count_of(open_tasks(), "job"), directory_.path(),
                waiting_.empty() ? "" : text_of(", and {} not yet submitted", count_of(waiting_.size(), "round"))));
    return {.detached = true};
  }

  void pick_up() {
    std::set<std::int64_t> submitted;
    for (const auto& array : arrays_) {
      for (const auto& [task, rounds] : array.open_tasks) submitted.insert(rounds.begin(), rounds.end());
    }
    for (std::int64_t round = 0; round < batch_.rounds; ++round) {
      if (submitted.contains(round) || !lacks(round)) continue;
      // A trial that could not start is tried again by a resume, but not each time that jobs are picked up.
      if (!arrays_.empty() && is_stored(round)) enter_round(round, true);
      if (lacks(round)) waiting_.insert(round);
    }
    if (arrays_.empty()) return cancel_slurm_jobs(directory_.real());  // for what they may have left
    show_message("Picking up " + count_of(open_tasks(), "Slurm job"));
    take_ends();
    survey();
    // What happened while no aorta watched does not use up this one's attempts.
    counts_losses_ = true;
  }

  bool lacks(std::int64_t round) const {
    return std::ranges::any_of(batch_.cells, [&](std::size_t cell) { return scheduler_.needs(cell, round); });
  }

  bool is_stored(std::int64_t round) const {
    for (const auto cell : batch_.cells) {
      if (scheduler_.needs(cell, round) && !read_trial_outline(ledger_.paths(cell, round))) return false;
    }
    return true;
  }

  ArrayInstructions next_array() const {
    ArrayInstructions array{.run_folder = directory_.real(),
                            .working_directory = absolute_path("."),
                            .recipe = plan_.resolved.to_value(),
                            .grace = recipe_.grace,
                            .collectors = collectors_.describe(),
                            .paired = !read_manifest(directory_.real()).rounds_broken,
                            .tasks = next_tasks(std::max<std::int64_t>(1, array_limit_)),
                            .is_array = array_limit_ > 0};
    for (const auto& state : ledger_.cells()) array.cells.push_back({*state.cell, state.fingerprint, true});
    for (const auto cell : batch_.cells)
      array.cells[cell].is_skipped = scheduler_.histories()[cell].stage == CellHistory::Stage::broken;
    return array;
  }

  void share_events(TrialVerdict verdict) const {
    for (const auto cell : batch_.cells) {
      const auto folder = events_folder(directory_.real(), ledger_.cells()[cell].cell->name);
      make_folders(folder);
      for (const auto index : scheduler_.histories()[cell].with(verdict))
        open_file(text_of("{}/{}", folder, index), O_WRONLY | O_CREAT);
    }
  }

  std::vector<Rounds> next_tasks(std::int64_t most) const {
    std::vector<Rounds> tasks;
    for (const auto round : waiting_) {
      const bool starts_a_task = tasks.empty() || std::ssize(tasks.back()) == rounds_per_job(recipe_);
      if (starts_a_task && std::ssize(tasks) == most) break;
      (starts_a_task ? tasks.emplace_back() : tasks.back()).push_back(round);
    }
    return tasks;
  }

  void submit() {
    is_holding_back_ = !stopping_.all_gone();
    if (waiting_.empty() || is_over() || is_holding_back_) return;
    if (array_limit_ < 0) array_limit_ = std::min(array_size_limit(), usual_most_jobs);
    if (const auto verdict = scheduler_.policy().stopping_verdict()) share_events(*verdict);
    while (!waiting_.empty() && open_tasks() < most_tasks_queued && interrupt_count() == 0) {
      // Slurm limits the running jobs of one array only, so with --jobs the arrays take turns.
      const auto after = recipe_.scaling.jobs && !arrays_.empty() ? arrays_.back().job : "";
      const auto request = next_array();
      try {
        arrays_.push_back(submit_job_array(directory_.real(), recipe_.scaling, request, after));
      } catch (const Error& error) {
        if (!arrays_.empty()) return show_warning(text_of("{}. aorta will try again as its jobs end.", error.what()));
        if (request.tasks.size() == 1 || dynamic_cast<const SubmitLimit*>(&error) == nullptr) throw;
        array_limit_ = std::ssize(request.tasks) / 2;
        continue;
      }
      for (const auto& rounds : request.tasks) {
        for (const auto round : rounds) waiting_.erase(round);
      }
      show_message(text_of("Submitted {} to Slurm as {}", count_of(request.tasks.size(), "job"), arrays_.back().job));
      schedule_poll(first_poll_seconds);
    }
  }

  // Enters the round's trials in the ledger if it is whole, or if `anyway`. A part may yet be run again elsewhere.
  bool enter_round(std::int64_t round, bool anyway) {
    std::vector<std::pair<std::size_t, TrialOutline>> trials;
    for (const auto cell : batch_.cells) {
      if (!scheduler_.wants(cell, round)) continue;
      auto trial = read_trial_outline(ledger_.paths(cell, round));
      if (!anyway && (!trial || !trial->ran)) return false;
      if (trial) trials.emplace_back(cell, std::move(*trial));
    }
    for (const auto& [cell, trial] : trials) ledger_.enter(cell, round, trial);
    return true;
  }

  // False if the task has not ended by itself.
  bool take_end(JobArray& array, std::int64_t task) {
    const auto text = try_read_file(array.folder.end(task));
    if (!text) return false;
    const auto end = parse_json<TaskEnd>(*text);
    for (const auto& line : split(try_read_file(array.folder.log(task)).value_or(""), "\n")) {
      if (line.starts_with(warning_label)) show_warning(line.substr(warning_label.size()));
    }
    if (end.error) error_ = end.error;
    if (end.machine) describe_node(*end.machine, directory_);
    for (const auto round : array.close(task)) {
      enter_round(round, true);
      // An earlier aorta's job knew nothing of a cell that has been added since.
      if (array.is_inherited && lacks(round)) waiting_.insert(round);
    }
    return true;
  }

  void forget_closed_arrays() {
    std::erase_if(arrays_, [](const JobArray& array) { return array.open_tasks.empty(); });
  }

  void take_ends() {
    for (auto& array : arrays_) {
      for (const auto& name : list_folder(array.folder.ends())) {
        const auto task = parse_integer(name);
        if (task && array.open_tasks.contains(*task)) take_end(array, *task);
      }
    }
    forget_closed_arrays();
  }

  void take_loss(JobArray& array, std::int64_t task, const QueuedTask* queued) {
    auto rounds = array.close(task);
    // A job that finished a round has made progress, and there is only so much of that to make.
    const bool progressed = std::erase_if(rounds, [&](std::int64_t round) { return enter_round(round, false); }) > 0;
    if (rounds.empty()) return;
    stopping_.add(array, task);
    last_loss_ = why_lost(array, task, queued);
    bool retried = false;
    for (const auto round : rounds) {
      const bool is_spent = counts_losses_ && !progressed && ++losses_[round] > recipe_.scaling.slurm.retries;
      if (is_spent) ++given_up_;
      if (!is_spent) waiting_.insert(round);
      retried |= !is_spent;
    }
    show_warning(text_of("the Slurm job {}_{} {}; {}", array.job.empty() ? array.folder.job_name() : array.job, task,
                         last_loss_, retried ? "its work is submitted again" : "it has no attempts left"));
  }

  void survey() {
    Strings names;
    for (const auto& array : arrays_) names.push_back(array.folder.job_name());
    const auto queue = names.empty() ? SlurmQueue() : look_at_queue(names);
    for (auto& array : arrays_) {
      for (const auto& [task, rounds] : std::map<std::int64_t, Rounds>(array.open_tasks)) {
        const auto found = queue.find({array.folder.job_name(), task});
        const auto* queued = found != queue.end() ? &found->second : nullptr;
        if (queued != nullptr) array.job = queued->job;
        if (queued != nullptr && queued->is_blocked())
          show_warning(text_of("the Slurm job {} is waiting: {}", array.job, queued->reason));
        if ((queued == nullptr || queued->has_ended()) && !take_end(array, task)) take_loss(array, task, queued);
      }
    }
    forget_closed_arrays();
  }

  void schedule_poll(double gap) {
    poll_gap_ = std::min(gap, recipe_.scaling.slurm.poll_seconds);
    next_poll_ = monotonic_seconds() + poll_gap_;
  }

  void poll() {
    try {
      survey();
    } catch (const SystemError&) {
      throw;
    } catch (const Error& error) {
      // Jobs go on while the controller restarts.
      show_warning(text_of("{}. aorta keeps waiting.", error.what()));
    }
    schedule_poll(2 * poll_gap_);
  }

  const SweepPlan& plan_;
  const Recipe& recipe_;
  const Collectors& collectors_;
  const RunDirectory& directory_;
  Ledger& ledger_;
  const Scheduler& scheduler_;
  bool detach_;
  Batch batch_;
  std::vector<JobArray> arrays_;
  std::set<std::int64_t> waiting_;  // rounds that no job has
  StoppingTasks stopping_;
  bool is_holding_back_ = false;  // for their sake
  bool counts_losses_ = false;
  std::map<std::int64_t, std::int64_t> losses_;
  std::size_t given_up_ = 0;
  std::string last_loss_;
  std::optional<std::string> error_;
  std::int64_t array_limit_ = -1;  // until Slurm has been asked
  double poll_gap_ = first_poll_seconds;
  double next_poll_ = monotonic_seconds() + first_poll_seconds;
};

}  // namespace

std::unique_ptr<Executor> slurm_executor(const SweepPlan& plan, const Collectors& collectors,
                                         const RunDirectory& directory, Ledger& ledger, bool detach) {
  return std::make_unique<SlurmExecutor>(plan, collectors, directory, ledger, detach);
}

std::int64_t rounds_per_job(const Recipe& recipe) {
  return recipe.scaling.slurm.rounds_per_job.value_or((recipe.max_trials() + usual_most_jobs - 1) / usual_most_jobs);
}

bool has_slurm_jobs(const std::string& run_folder) { return !find_job_arrays(run_folder).empty(); }

void cancel_slurm_jobs(const std::string& run_folder) {
  const int interrupts_before = interrupt_count();
  StoppingTasks stopping;
  for (auto& array : find_job_arrays(run_folder)) {
    while (!array.open_tasks.empty()) {
      const auto task = array.open_tasks.begin()->first;
      array.close(task);
      stopping.add(array, task);
    }
    try {
      cancel_job(array.folder.job_name());
    } catch (const Error& error) {
      show_warning(text_of("{}. Cancel the jobs with: scancel --name={}", error.what(), array.folder.job_name()));
    }
  }
  while (!stopping.all_gone() && wait_for(-1, 0, 0.1, interrupts_before) != Wait::interrupted) continue;
  try {
    remove_tree(path_join(run_folder, jobs_folder_name));
  } catch (const Error&) {
    return;  // on NFS, a job that still has its log open keeps the folder there
  }
}

}  // namespace aorta
