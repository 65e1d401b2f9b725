#pragma once

#include "core/cli/command.hpp"
#include "core/recipe/node.hpp"

namespace aorta {

// The flags that say which cells a sweep has, and what they run.
Flags matrix_flags();
void apply_matrix_flags(Node& root, const Arguments& arguments);

// Of a command that was typed as one argument. Refuses a shell's operators.
Strings words_of_command(const Node& node);

}  // namespace aorta
