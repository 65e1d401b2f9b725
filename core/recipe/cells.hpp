#pragma once

#include <string>
#include <vector>

#include "core/model/cell.hpp"
#include "core/recipe/node.hpp"
#include "support/variables.hpp"

namespace aorta {

inline constexpr std::size_t max_cells = 10'000;

// The product of the recipe's axes, or its explicit list, in plan order.
std::vector<Cell> plan_cells(const Node& root);

// The recipe's choice, else the first cell with no mitigation, else the first.
std::size_t baseline_index(const std::vector<Cell>& cells, const Node& root);

// Parameters that change nothing, because no command or variable mentions them.
Strings unused_params(const Node& root);

// Text made fit to be one path component, which cannot climb out of its folder.
std::string folder_name(std::string_view text);

}  // namespace aorta
