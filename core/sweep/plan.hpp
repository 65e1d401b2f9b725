#pragma once

#include <vector>

#include "core/recipe/cells.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/ranks/rank_variables.hpp"

namespace aorta {

// A sweep that has passed every check that needs no run directory.
struct SweepPlan {
  Node resolved;  // the recipe with flags, sidecars and configuration folded in
  Recipe recipe;
  std::vector<Cell> cells;
  std::string run_folder;
  RecipeSource recipe_source;
  Value collector_builds;  // a digest of each collector that is not part of aorta
  Strings sidecars;
  Strings warnings;
  Strings cautions;              // warnings that stay with the trials which this sitting runs
  std::optional<Rank> own_rank;  // if a launcher started aorta itself, as one rank among several
};

}  // namespace aorta
