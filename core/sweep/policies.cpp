#include "core/sweep/policies.hpp"

#include <numeric>

#include "core/store/hide_secrets.hpp"
#include "core/sweep/bisect/bisection.hpp"
#include "core/sweep/bisect/variables.hpp"
#include "core/sweep/bisect/worktrees.hpp"
#include "core/sweep/search/search.hpp"
#include "core/sweep/switch_trials.hpp"
#include "core/sweep/until_settled.hpp"
#include "core/trial/figures/figures.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

// The same number of trials in every cell: all cells together in rounds, or one cell after another.
class FixedPlan : public Policy {
 public:
  FixedPlan(std::int64_t trials, bool interleaved) : trials_(trials), interleaved_(interleaved) {}

  std::optional<Batch> next_batch(std::span<const CellHistory> cells) const override {
    // A finished cell is set up too, since that may build another program than the one that was measured.
    const auto open = std::ranges::find_if(cells, [&](const CellHistory& cell) {
      return cell.stage == CellHistory::Stage::planned || trials_left(cell) > 0;
    });
    if (open == cells.end()) return std::nullopt;
    if (!interleaved_) return Batch{{static_cast<std::size_t>(open - cells.begin())}, trials_};
    Batch batch{std::vector<std::size_t>(cells.size()), trials_};
    std::iota(batch.cells.begin(), batch.cells.end(), 0);
    return batch;
  }

  std::int64_t trials_wanted(const CellHistory& /*cell*/) const override { return trials_; }

 private:
  std::int64_t trials_;
  bool interleaved_;
};

class StopAfterEvents final : public FixedPlan {
 public:
  StopAfterEvents(const StopAfter& stop, bool interleaved) : FixedPlan(stop.max_trials, interleaved), stop_(stop) {}

  // Trials may end out of order, so it goes by their numbers: none above the last event is wanted.
  std::int64_t trials_wanted(const CellHistory& cell) const override {
    const auto& events = cell.with(stop_.event_verdict);
    return std::ssize(events) < stop_.events ? stop_.max_trials : *std::next(events.begin(), stop_.events - 1) + 1;
  }

  std::optional<TrialVerdict> stopping_verdict() const override { return stop_.event_verdict; }

 private:
  StopAfter stop_;
};

class AssignedRounds final : public Policy {
 public:
  explicit AssignedRounds(const Recipe& recipe)
      : screening_ends_(recipe.steering.search ? recipe.profile_trials + recipe.steering.search->trials : 0),
        screening_starts_(recipe.profile_trials),
        sets_all_up_(!recipe.steering.chooses_cells()) {}

  std::optional<Batch> next_batch(std::span<const CellHistory> cells) const override {
    Batch batch;
    // As in the fixed plan; but a search or a bisection has too many cells to build them all again.
    for (std::size_t cell = 0; cell < cells.size() && sets_all_up_; ++cell) {
      if (cells[cell].stage == CellHistory::Stage::planned) batch.cells.push_back(cell);
    }
    if (!batch.cells.empty()) return batch;
    const auto open = std::ranges::find_if(cells, [&](const CellHistory& cell) { return trials_left(cell) > 0; });
    if (open == cells.end()) return std::nullopt;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      if (cells[cell].assigned == open->assigned && trials_left(cells[cell]) > 0) batch.cells.push_back(cell);
    }
    batch.rounds = open->assigned.to;
    batch.is_unpaired = open->assigned == RoundSpan{screening_starts_, screening_ends_};
    return batch;
  }

  std::int64_t trials_wanted(const CellHistory& cell) const override { return cell.assigned.to; }

 private:
  std::int64_t screening_ends_;
  std::int64_t screening_starts_;
  bool sets_all_up_;
};

// The one of the recipe's cells that a bisection varies.
Cell cell_to_bisect(const Node& recipe, const std::optional<std::string>& name) {
  const Matrix matrix(recipe);
  Point point(matrix.axes().size());
  const auto named = name ? matrix.point_named(*name) : std::nullopt;
  if (named || (matrix.combinations() == 1 && name.value_or(matrix.name_at(point)) == matrix.name_at(point)))
    return matrix.cell_at(named.value_or(point));
  throw UsageError(text_of("{}. Choose one, as in --cell {}.",
                           name ? text_of("the recipe has no cell '{}'", *name) : "the recipe has several cells",
                           matrix.name_at(point)));
}

std::unique_ptr<Suspects> suspects_of(const SweepPlan& plan, const BisectSettings& ends) {
  auto model = cell_to_bisect(plan.resolved, ends.cell);
  if (!ends.is_of_commits()) return std::make_unique<SuspectVariables>(std::move(model), ends.good_env, ends.bad_env);
  const Repository repository;
  return std::make_unique<SuspectCommits>(std::move(model), ends.good, repository.commits_between(ends.good, ends.bad),
                                          worktrees_folder(plan.run_folder), repository.below_top());
}

}  // namespace

std::unique_ptr<Strategy> strategy_of(const SweepPlan& plan) {
  const auto& recipe = plan.recipe;
  if (recipe.steering.bisect) return std::make_unique<Bisection>(suspects_of(plan, *recipe.steering.bisect));
  if (recipe.steering.switches)
    return std::make_unique<SwitchTrials>(cell_to_bisect(plan.resolved, {}), *recipe.steering.switches);
  if (recipe.steering.search) return std::make_unique<Search>(plan.resolved);
  return recipe.steering.is_on() ? std::make_unique<UntilSettled>() : nullptr;
}

std::unique_ptr<Policy> policy_of(const Recipe& recipe) {
  if (recipe.steering.is_on()) return std::make_unique<AssignedRounds>(recipe);
  if (recipe.stop_after) return std::make_unique<StopAfterEvents>(*recipe.stop_after, recipe.interleaved);
  return std::make_unique<FixedPlan>(recipe.trials, recipe.interleaved);
}

Run open_run(const std::string& folder, Manifest manifest, const Node& recipe, const Reread& reread) {
  auto run =
      RunReader(folder, std::move(manifest), recipe, *policy_of(read_recipe(recipe)), read_figures_again, reread).run();
  hide_secrets(run);
  return run;
}

Run open_run(const std::string& folder) {
  const auto manifest = read_manifest(folder);
  return open_run(folder, manifest, stored_recipe(manifest.recipe));
}

}  // namespace aorta
