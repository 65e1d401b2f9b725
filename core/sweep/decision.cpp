#include "core/sweep/decision.hpp"

#include "core/sweep/provenance/identity.hpp"
#include "core/trial/ahead/held_start.hpp"

namespace aorta {

void record_decision(const Decision& decision, Manifest& manifest) {
  auto& cells = manifest.cells;
  for (const auto& cell : decision.new_cells) cells.push_back({cell, effect_digest(cell)});
  if (!decision.finalists.empty()) {
    manifest.steering.finals_from = decision.finals_from;
    for (auto& cell : cells) {
      cell.is_finalist = false;
      cell.stopped = Stop::dropped;
    }
  }
  for (const auto place : decision.finalists) {
    cells[place].is_finalist = true;
    cells[place].stopped.reset();
  }
  for (const auto place : decision.cells) {
    cells[place].rounds = decision.rounds;
    cells[place].resumed = false;
    cells[place].stopped.reset();
  }
  for (const auto& [place, stop] : decision.stops) cells[place].stopped = stop;
  manifest.steering.bisection = decision.bisection;
  manifest.steering.is_over = decision.cells.empty();
}

std::int64_t next_round(const Run& run) {
  std::int64_t next = 0;
  for (const auto* cells : {&run.cells, &run.screened}) {
    for (const auto& cell : *cells)
      next = std::max({next, cell.cell.rounds.to, cell.trials.empty() ? 0 : cell.trials.back().index + 1});
  }
  return next;
}

std::int64_t rounds_at_once(const Recipe& recipe, std::size_t cells) {
  constexpr std::int64_t usual_slurm_jobs = 5;
  const auto& scaling = recipe.scaling;
  if (scaling.on_slurm) return scaling.jobs.value_or(usual_slurm_jobs) * scaling.slurm.rounds_per_job.value_or(1);
  return scaling.devices.empty() ? (scaling.lanes() - 1) / static_cast<std::int64_t>(cells) + 1 : scaling.lanes();
}

std::size_t size_of_a_wave(const Run& run) {
  const auto& cells = run.screened.empty() ? run.cells : run.screened;
  const auto size = trials_to_start_ahead(run.recipe, cells.front().cell);
  if (size == 1) return size;
  // The recipe does not show all that stands in the way, such as a profiler that wraps the command. The trials do.
  bool has_evidence = false;
  for (const auto& cell : cells) {
    if (cell.trials.empty() || !cell.trials.back().is_judged()) continue;
    if (cell.trials.back().started_ahead) return size;
    has_evidence = true;
  }
  return has_evidence ? 1 : size;
}

std::size_t place_of(const Run& run, const StoredCell& cell) {
  if (run.screened.empty()) return static_cast<std::size_t>(&cell - run.cells.data());
  return static_cast<std::size_t>(std::ranges::find(run.manifest.cells, cell.cell.name, &Cell::name) -
                                  run.manifest.cells.begin());
}

}  // namespace aorta
