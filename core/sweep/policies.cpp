#include "core/sweep/policies.hpp"

#include <numeric>

#include "core/store/load.hpp"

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

}  // namespace

std::unique_ptr<Policy> policy_of(const Recipe& recipe) {
  if (recipe.stop_after) return std::make_unique<StopAfterEvents>(*recipe.stop_after, recipe.interleaved);
  return std::make_unique<FixedPlan>(recipe.trials, recipe.interleaved);
}

Run open_run(const std::string& folder, Manifest manifest, const Node& recipe, const Reread& reread) {
  return load_run(folder, std::move(manifest), recipe, *policy_of(read_recipe(recipe)), reread);
}

Run open_run(const std::string& folder) {
  const auto manifest = read_manifest(folder);
  return open_run(folder, manifest, stored_recipe(manifest.recipe));
}

}  // namespace aorta
