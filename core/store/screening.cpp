#include "core/store/screening.hpp"

namespace aorta {

void set_screening_aside(Run& run) {
  const auto finals_from = run.manifest.steering.finals_from;
  // Trials under the profilers run for the finalists alone.
  const auto is_fresh = [&](std::int64_t index) {
    return finals_from && (index < run.recipe.profile_trials || index >= *finals_from);
  };
  run.screened = std::exchange(run.cells, {});
  std::vector<std::optional<std::size_t>> places;
  for (auto& cell : run.screened) {
    const bool stays = finals_from ? cell.cell.is_finalist : places.empty();
    places.push_back(stays ? std::optional(run.cells.size()) : std::nullopt);
    cell.baseline.reset();
    if (!stays) continue;
    for (auto& trial : run.cells.emplace_back(cell).trials) {
      if (!finals_from || is_fresh(trial.index)) continue;
      run.drop_kernel_figures(trial);
      trial.metrics.clear();
      trial.is_screening = true;
    }
    std::erase_if(cell.trials, [&](const StoredTrial& trial) { return is_fresh(trial.index); });
  }
  std::erase_if(run.recordings,
                [&](const TrialRecording& each) { return !places[each.cell] || !is_fresh(each.trial); });
  for (auto& recording : run.recordings) recording.cell = places[recording.cell].value_or(0);
}

void set_steps_aside(Run& run) {
  const auto& steering = run.manifest.steering;
  const auto is_fresh = [&](std::int64_t index) {
    return index < run.recipe.profile_trials || index >= steering.finals_from.value_or(0);
  };
  run.screened = std::exchange(run.cells, {});
  std::vector<std::size_t> pair;
  for (std::size_t place = 0; place < run.screened.size(); ++place) {
    const auto& cell = run.screened[place].cell;
    if (steering.finals_from ? !cell.is_finalist : place > 1) continue;
    pair.insert(cell.name == or_none(steering.bisection).baseline ? pair.begin() : pair.end(), place);
  }
  for (const auto place : pair) {
    auto& cell = run.cells.emplace_back(run.screened[place]);
    std::erase_if(cell.trials, [&](const StoredTrial& trial) { return !is_fresh(trial.index); });
    cell.cell.stopped.reset();
    for (auto& note : cell.notes) note.trials = std::min(note.trials, cell.trials.size());
  }
  std::erase_if(run.recordings,
                [&](const TrialRecording& each) { return !contains(pair, each.cell) || !is_fresh(each.trial); });
  for (auto& recording : run.recordings) recording.cell = recording.cell == pair.front() ? 0 : 1;
}

}  // namespace aorta
