#include "core/store/pairing.hpp"

#include <algorithm>
#include <functional>

#include "support/format.hpp"

namespace aorta {

void note_sitting(const Sitting& sitting, const Placement& place, StoredTrial& trial) {
  const std::hash<std::string> hash;
  trial.sitting = hash(sitting.id) | 1U;
  trial.pairing =
      sitting.in_rounds ? hash(join({sitting.id, place.host, or_none(place.device), sitting.server}, "\n")) | 1U : 0;
  trial.lanes = static_cast<std::uint16_t>(sitting.lanes);
}

void infer_sittings(Run& run) {
  std::vector<std::pair<StoredTrial*, const Placement*>> trials;
  static const Placement nowhere;
  for (auto& cell : run.cells) {
    for (auto& trial : cell.trials) {
      if (trial.sitting == 0) trials.emplace_back(&trial, trial.place ? &cell.places[*trial.place] : &nowhere);
    }
  }
  std::ranges::sort(trials, {}, [](const auto& each) { return each.first->started_at_us; });
  const auto& recipe = run.recipe;
  const auto folder = real_path(run.folder);
  std::int64_t restarts = 0;
  std::int64_t latest_round = 0;
  for (const auto& [trial, place] : trials) {
    // Rounds run in order, so an earlier one after a later one belongs to a cell that was added afterwards.
    if (run.manifest.rounds_broken && trial->index < latest_round) ++restarts;
    latest_round = trial->index;
    note_sitting(
        {text_of("{} {}", folder, restarts), recipe.interleaved, recipe.scaling.on_slurm ? 1 : recipe.scaling.lanes()},
        *place, *trial);
  }
}

}  // namespace aorta
