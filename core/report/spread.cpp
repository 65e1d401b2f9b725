#include "core/report/spread.hpp"

#include <set>

#include "support/format.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_cells_with_ranks_shown = 10;

Strings rank_notes(const StoredCell& cell, const Value& balance) {
  std::set<std::int64_t> missing;
  std::size_t incomplete = 0;
  for (const auto& trial : cell.trials) {
    missing.insert(trial.missing_ranks.begin(), trial.missing_ranks.end());
    incomplete += trial.missing_ranks.empty() ? 0 : 1;
  }
  Strings notes;
  if (!balance.is_null()) notes.push_back(describe_balance(balance));
  if (incomplete > 0) {
    notes.push_back(text_of("Missing: {}. The GPU figures leave out {} of {}.",
                            name_ranks({missing.begin(), missing.end()}), incomplete,
                            count_of(cell.trials.size(), "trial")));
  }
  return notes;
}

std::string place_label(const Value& place) {
  return place["host"].text() + (place["device"].is_text() ? " device " + place["device"].text() : "");
}

}  // namespace

void add_spread_of_cell(const StoredCell& cell, Value& entry) {
  Value::Array places;
  for (const auto& [host, device, job] : cell.places)
    places.emplace_back(Value::Object{{"host", host}, {"device", device}, {"job", job}});
  Value::Array place_column;
  Value::Array missing_column;
  const bool any_missing =
      std::ranges::any_of(cell.trials, [](const StoredTrial& trial) { return !trial.missing_ranks.empty(); });
  for (const auto& trial : cell.trials) {
    place_column.emplace_back(trial.place);
    if (any_missing) missing_column.emplace_back(trial.missing_ranks);
  }
  entry.member("samples").set("place", std::move(place_column));
  if (any_missing) entry.member("samples").set("missing_ranks", std::move(missing_column));
  entry.set("places", std::move(places));
  if (cell.ranks.empty() && !any_missing) return;
  const auto balance = cell.ranks.balance();
  auto rows = cell.ranks.rows();
  if (cell.cell.launcher.empty() && is_lone_rank_zero(rows) && !any_missing) return;
  entry.set("ranks", std::move(rows));
  entry.merge({{"rank_balance", balance}, {"rank_notes", rank_notes(cell, balance)}});
}

Value::Array places_of_run(const Run& run) {
  struct Use {
    std::size_t trials = 0;
    std::set<std::int64_t> rounds;
  };
  std::map<std::pair<std::string, std::optional<std::string>>, Use> uses;
  const auto& scaling = run.recipe.scaling;
  if (run.kind != "sweep") return {};
  for (const auto& cell : run.cells) {
    for (const auto& trial : cell.trials) {
      if (!trial.place) continue;
      auto& use = uses[{cell.places[*trial.place].host, cell.places[*trial.place].device}];
      ++use.trials;
      use.rounds.insert(trial.index);
    }
  }
  if (uses.size() == 1 && !scaling.on_slurm && scaling.devices.empty()) return {};
  Value::Array places;
  for (const auto& [where, use] : uses) {
    places.emplace_back(Value::Object{{"host", where.first},
                                      {"device", where.second},
                                      {"trials", use.trials},
                                      {"rounds", number_spans({use.rounds.begin(), use.rounds.end()})}});
  }
  return places;
}

std::string spread_text(const Value& results) {
  std::string text;
  std::size_t with_ranks = 0;
  for (const auto& cell : results["cells"].items()) {
    if (cell["rank_notes"].items().empty() || ++with_ranks > most_cells_with_ranks_shown) continue;
    text += printable(text_of("Ranks of {}: {}", cell["name"].text(), join(cell["rank_notes"].texts(), " "))) + "\n";
  }
  if (with_ranks > most_cells_with_ranks_shown)
    text += text_of("The reports have the ranks of the other {}.\n",
                    count_of(with_ranks - most_cells_with_ranks_shown, "cell"));
  Strings places;
  for (const auto& place : results["places"].items())
    places.push_back(text_of("{} on {}", place["trials"].integer(), place_label(place)));
  return text + (places.empty() ? "" : text_of("Trials: {}\n", abbreviate(printable(join(places, ", ")), 300)));
}

}  // namespace aorta
