#pragma once

#include <memory>

#include "core/store/run.hpp"

namespace aorta {

// What a sweep that steers itself does next. Cells are given by their place in the manifest.
struct Decision {
  std::vector<Cell> new_cells;     // they get the next places
  std::vector<std::size_t> cells;  // none once the sweep is over
  RoundSpan rounds;                // in which those run
  std::vector<std::pair<std::size_t, Stop>> stops;
  // If there are any, they alone are judged from now on, by rounds from `finals_from`.
  std::vector<std::size_t> finalists;
  std::int64_t finals_from = 0;
  std::optional<BisectionState> bisection;

  // For the progress display.
  std::string standing;
  std::optional<std::size_t> most_trials_left;  // nothing if that is not yet known
};

// The part of a policy that looks at figures. Its answer is a function of the run alone, and is stored before it is
// acted on.
class Strategy {
 public:
  virtual ~Strategy() = default;
  virtual Decision decide(const Run& run) const = 0;

  // These two are for one that chooses its cells. The first throws if there is nothing to choose from.
  virtual std::vector<Cell> first_cells() const { return {}; }
  // A cell of an earlier sitting as the recipe makes it now; nothing if it could no longer be chosen.
  virtual std::optional<Cell> remake(const Cell& /*stored*/) const { return std::nullopt; }
};

void record_decision(const Decision& decision, Manifest& manifest);

// The first round in which no cell has run.
std::int64_t next_round(const Run& run);
// How many rounds keep all devices, or some Slurm jobs, busy.
std::int64_t rounds_at_once(const Recipe& recipe, std::size_t cells);
// How many trials are worth asking for at once, because they would start ahead together; 1 if they would not.
std::size_t size_of_a_wave(const Run& run);
// Of a run whose manifest has the same cells, or more.
std::size_t place_of(const Run& run, const StoredCell& cell);

}  // namespace aorta
