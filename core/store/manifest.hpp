#pragma once

#include "core/model/bisection_state.hpp"
#include "core/model/cell.hpp"
#include "core/model/code_state.hpp"
#include "core/model/policy.hpp"
#include "core/recipe/node.hpp"
#include "core/store/layout.hpp"
#include "schemas/results/terms.hpp"

namespace aorta {

struct ListedCell : Cell {
  std::string effect;    // equal for two cells that run the same thing
  bool resumed = false;  // the latest sitting had nothing to run in it
  // What a sweep that steers itself has decided.
  RoundSpan rounds;  // the latest that it was given
  std::optional<Stop> stopped;
  bool is_finalist = false;

  void fields(Fields& field);
};

// What a sweep that steers itself (auto trials, a race, a search or a bisection) has decided and spent so far.
struct SteeringState {
  bool was_watched = false;  // the number of its trials depends on what earlier ones showed
  bool is_over = false;
  bool setups_clash = false;                // so that each runs again before every trial of its cell
  double seconds_spent = 0;                 // in all sittings
  double seconds_setting_up = 0;            // of those
  std::optional<std::int64_t> finals_from;  // the first round of the finalists' fresh trials
  std::optional<BisectionState> bisection;  // of a bisection

  bool is_untouched() const {
    return !was_watched && !is_over && !setups_clash && seconds_spent == 0 && !finals_from && !bisection;
  }
  void fields(Fields& field);
};

// run.json
struct Manifest {
  int format_version = run_format_version;
  std::string aorta_version;
  std::string run_timestamp;
  std::optional<RecipeSource> recipe_source;
  Value recipe;     // resolved
  Value reporters;  // of every sitting, with their options
  Strings kernel_patterns;
  bool rounds_broken = false;
  bool figures_changed = false;  // some trials were stored before the recipe's figure_keys became what they are
  Strings warnings;
  Strings lasting_warnings;          // those that a resumed sweep keeps; each is a caution
  std::optional<CodeState> code;     // as of the latest trials
  std::optional<std::string> stale;  // how the code has changed since then
  std::vector<ListedCell> cells;
  SteeringState steering;
  std::string id;  // aorta 1.0.0 stored none

  void fields(Fields& field);
};

bool is_run_directory(const std::string& folder);
// Throws if the folder is no run directory, or is from a newer aorta.
Manifest read_manifest(const std::string& folder);
// A recipe that one of our own files holds, as a document that flags can change.
Node stored_recipe(const Value& recipe);

}  // namespace aorta
