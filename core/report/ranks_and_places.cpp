#include "core/report/ranks_and_places.hpp"

#include <set>

#include "support/format.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_cells_with_ranks_shown = 10;

Strings rank_notes(const StoredCell& cell, const std::optional<RankBalance>& balance) {
  std::set<std::int64_t> missing;
  std::size_t incomplete = 0;
  for (const auto& trial : cell.trials) {
    missing.insert(trial.missing_ranks.begin(), trial.missing_ranks.end());
    incomplete += trial.missing_ranks.empty() ? 0 : 1;
  }
  Strings notes;
  if (balance) notes.push_back(describe_balance(*balance));
  if (incomplete > 0) {
    notes.push_back(text_of("Missing: {}. The GPU figures leave out {} of {}.",
                            name_ranks({missing.begin(), missing.end()}), incomplete,
                            count_of(cell.trials.size(), "trial")));
  }
  return notes;
}

}  // namespace

void add_spread_of_cell(const StoredCell& cell, CellResult& entry) {
  entry.places = cell.places;
  const bool any_missing =
      std::ranges::any_of(cell.trials, [](const StoredTrial& trial) { return !trial.missing_ranks.empty(); });
  for (const auto& trial : cell.trials) {
    entry.samples.place.push_back(trial.place);
    if (any_missing) entry.samples.missing_ranks.push_back(trial.missing_ranks);
  }
  if (cell.ranks.empty() && !any_missing) return;

  auto rows = cell.ranks.rows();
  if (cell.cell.launcher.empty() && is_lone_rank_zero(rows) && !any_missing) return;
  entry.ranks = std::move(rows);
  entry.rank_balance = cell.ranks.balance();
  entry.rank_notes = rank_notes(cell, entry.rank_balance);
}

std::vector<PlaceUse> places_of_run(const Run& run) {
  struct Use {
    std::size_t trials = 0;
    std::set<std::int64_t> rounds;
  };
  std::map<std::pair<std::string, std::optional<std::string>>, Use> uses;
  const auto& scaling = run.recipe.scaling;
  if (run.kind != RunKind::sweep) return {};
  for (const auto& cell : run.cells) {
    for (const auto& trial : cell.trials) {
      if (!trial.place) continue;
      auto& use = uses[{cell.places[*trial.place].host, cell.places[*trial.place].device}];
      ++use.trials;
      use.rounds.insert(trial.index);
    }
  }
  if (uses.size() == 1 && !scaling.on_slurm && scaling.devices.empty()) return {};
  std::vector<PlaceUse> places;
  for (const auto& [where, use] : uses)
    places.push_back({where.first, where.second, use.trials, number_spans({use.rounds.begin(), use.rounds.end()})});
  return places;
}

std::string spread_text(const Results& results) {
  std::string text;
  std::size_t with_ranks = 0;
  for (const auto& cell : results.cells) {
    if (cell.rank_notes.empty() || ++with_ranks > most_cells_with_ranks_shown) continue;
    text += printable(text_of("Ranks of {}: {}", cell.name, join(cell.rank_notes, " "))) + "\n";
  }
  if (with_ranks > most_cells_with_ranks_shown)
    text += text_of("The reports have the ranks of the other {}.\n",
                    count_of(with_ranks - most_cells_with_ranks_shown, "cell"));
  Strings places;
  for (const auto& place : results.places)
    places.push_back(text_of("{} on {}{}", place.trials, place.host, place.device ? " device " + *place.device : ""));
  return text + (places.empty() ? "" : text_of("Trials: {}\n", abbreviate(printable(join(places, ", ")), 300)));
}

}  // namespace aorta
