#include "core/sweep/run_sweep.hpp"

#include <deque>

#include "core/sweep/cell_builder.hpp"
#include "core/sweep/ledger.hpp"
#include "core/sweep/local_executor.hpp"
#include "core/sweep/policies.hpp"
#include "core/sweep/provenance/identity.hpp"
#include "core/sweep/slurm/executor.hpp"
#include "core/sweep/steering_state.hpp"
#include "core/trial/figures/figures.hpp"
#include "support/console.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

class Sweep {
 public:
  Sweep(const SweepPlan& plan, SweepSoFar so_far, Collectors& collectors, RunDirectory& directory, bool verbose,
        bool has_jobs)
      : recipe_(plan.recipe),
        plan_(plan),
        collectors_(collectors),
        directory_(directory),
        states_(std::move(so_far.cells)),
        shared_identity_(std::move(so_far.shared)),
        policy_(policy_of(plan.recipe)),
        scheduler_(*policy_, std::move(so_far.histories)),
        ledger_(plan.recipe, states_, scheduler_, directory, verbose),
        runner_(plan.recipe, collectors,
                {.placement = local_placement(), .runs_every_pass = plan.own_rank.has_value()}),
        builder_(plan, directory, ledger_, runner_, has_jobs) {
    // A changed program must be found before the old run's description is replaced.
    for (const auto& state : states_) {
      if (state.cell->setup.empty()) check_programs_unchanged(state, program_digests(*state.cell), directory);
    }
    if (plan.own_rank && directory.holds_run() && scheduler_.has_work()) {
      fail(
          "{} holds part of this sweep, and ranks that each run aorta cannot agree on where to resume. Add --fresh, or "
          "start aorta once with --launcher.",
          directory.path());
    }
    code_watch_.emplace(describe_run(plan, scheduler_, collectors.kernel_patterns(), directory));
    std::size_t stored = 0;
    for (const auto& history : scheduler_.histories()) stored += history.size();
    if (stored > 0)
      show_message(
          text_of("Resuming {}: {} already stored (--fresh starts over)", directory.path(), count_of(stored, "trial")));
  }

  SweepEnd run(bool detach) {
    const auto executor = recipe_.scaling.on_slurm
                              ? slurm_executor(plan_, collectors_, directory_, ledger_, detach)
                              : std::make_unique<LocalExecutor>(recipe_, collectors_, ledger_, runner_);
    const auto strategy = strategy_of(plan_);
    const bool has_work = scheduler_.has_work() || (strategy && !read_manifest(directory_.real()).steering.is_over);
    SweepEnd end;
    try {
      end = strategy ? steer(*strategy, *executor) : run_batches(*executor);
    } catch (const Interrupted&) {
      if (has_work) describe_code_at_end(*code_watch_, directory_);
      throw;
    }
    if (end.detached) return end;
    remove_warm_ups();
    has_work ? describe_code_at_end(*code_watch_, directory_) : say_nothing_ran();
    return end;
  }

 private:
  SweepEnd run_batches(Executor& executor) {
    return scheduler_.run([this](const auto& cells) { builder_.set_up_all(cells); }, executor);
  }

  // What an earlier sitting decided is finished first, so that each decision rests on whole rounds.
  SweepEnd steer(const Strategy& strategy, Executor& executor) {
    std::optional<RunReader> reader;
    for (double clock = monotonic_seconds();;) {
      const bool had_work = scheduler_.has_work();
      if (auto end = run_batches(executor); end.detached || end.problem || scheduler_.has_work()) return end;
      throw_if_interrupted();
      auto manifest = read_manifest(directory_.real());
      const auto built = builder_.take_news();
      if (built.has_mended_a_cell) reopen_stopped_cells(manifest);
      if (manifest.steering.is_over && !had_work) return {};
      const double before = std::exchange(clock, monotonic_seconds());
      manifest.steering.seconds_spent += clock - before;
      manifest.steering.seconds_setting_up += built.seconds;
      if (!reader || built.has_mended_a_cell)
        reader.emplace(directory_.real(), manifest, plan_.resolved, *policy_, read_figures_again);
      reader->catch_up(manifest);
      const auto decision = strategy.decide(reader->run());
      record_decision(decision, manifest);
      directory_.write(manifest);
      if (decision.cells.empty()) return {};
      for (const auto& cell : decision.new_cells)
        states_.push_back(state_of(added_cells_.emplace_back(cell), shared_identity_));
      for (const auto cell : decision.cells) scheduler_.assign(cell, decision.rounds);
      const auto budget = recipe_.steering.budget_seconds;
      ledger_.show_outlook({decision.standing, decision.most_trials_left,
                            budget ? std::optional(*budget - manifest.steering.seconds_spent) : std::nullopt});
    }
  }

  void say_nothing_ran() const {
    Strings checked{"the recipe", "the GPU stack's variables",
                    "the programs and files that the command and its variables name"};
    std::ranges::move(code_watch_->what_is_checked(), std::back_inserter(checked));
    show_message(
        text_of("Nothing to run. aorta checked {}. It cannot see other changes, as in a shared library or a "
                "module outside git; --fresh runs every trial again.",
                list_words(checked, checked.size())));
  }
  // Those that were cut short, in this run or an earlier one.
  void remove_warm_ups() const {
    for (const auto& state : states_) {
      const auto folder = directory_.cell_folder(*state.cell);
      for (const auto& name : recipe_.warmup > 0 && is_real_folder(folder) ? list_folder(folder) : Strings()) {
        if (name.starts_with(warm_up_prefix)) remove_tree(path_join(folder, name));
      }
    }
  }

  const Recipe& recipe_;
  const SweepPlan& plan_;
  Collectors& collectors_;
  RunDirectory& directory_;
  std::vector<CellState> states_;
  Value shared_identity_;
  std::deque<Cell> added_cells_;
  std::unique_ptr<Policy> policy_;
  Scheduler scheduler_;
  Ledger ledger_;
  TrialRunner runner_;
  CellBuilder builder_;
  std::optional<CodeWatch> code_watch_;
};

}  // namespace

SweepEnd run_sweep(const SweepPlan& plan, Collectors& collectors, RunDirectory& directory,
                   const SweepOptions& options) {
  const bool has_jobs = has_slurm_jobs(directory.real());
  if (has_jobs && !plan.recipe.scaling.on_slurm) {
    fail(
        "{0} has Slurm jobs that were never picked up. Add --executor slurm to do that. If they are gone, remove "
        "{0}/{1}.",
        directory.path(), jobs_folder_name);
  }
  const auto attempt = [&] {
    std::optional<SweepPlan> grown;
    if (plan.recipe.steering.chooses_cells() && is_run_directory(directory.real()))
      add_chosen_cells(grown.emplace(plan), read_manifest(directory.real()));
    const auto& whole = grown ? *grown : plan;
    return Sweep(whole, read_sweep_so_far(whole, directory), collectors, directory, options.verbose, has_jobs)
        .run(options.detach);
  };
  // A program that `setup` builds is found to differ only after these two have been rewritten.
  std::vector<std::pair<const char*, std::optional<std::string>>> earlier;
  for (const char* name : {manifest_name, resolved_recipe_name}) {
    earlier.emplace_back(name, try_read_file(path_join(directory.real(), name), SIZE_MAX));
  }
  try {
    return attempt();
  } catch (const RunChanged& changed) {
    for (const auto& [name, bytes] : earlier) {
      if (bytes) directory.write(name, *bytes);
    }
    if (has_jobs) {
      fail(
          "{} has Slurm jobs of another sweep: {}. Run that sweep's command to pick them up, or add --fresh to cancel "
          "them.",
          directory.path(), changed.what);
    }
    show_warning(text_of("the run in {} is not this sweep: {}. It is kept as {}, and this sweep starts afresh.",
                         directory.path(), changed.what, directory.set_aside()));
    return attempt();
  }
}

}  // namespace aorta
