#pragma once

#include "core/model/trial.hpp"
#include "core/recipe/cells.hpp"

// What makes two trials repeats of one experiment. Stored trials are reused only while all of it is unchanged.
namespace aorta {

// The part that all cells share: the recipe's settings that can alter a trial's outcome, the working directory and
// the inherited GPU variables. Trial counts, order, reports and gates are free to change.
Value shared_identity(const Node& resolved_recipe);
Value cell_identity(const Cell& cell, const Value& shared);

// SHA-256 of each of programs_named().
Digests program_digests(const Cell& cell);

// Equal for two cells that run the same thing, once variables that merely repeat the inherited value are ignored.
std::string effect_digest(const Cell& cell);

// A phrase for each member that differs, such as "timeout_per_trial was 5 and is now 10".
Strings describe_changes(const Value& before, const Value& after);

}  // namespace aorta
