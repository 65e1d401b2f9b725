#pragma once

#include <cstddef>
#include <optional>

#include "core/recipe/node.hpp"

namespace aorta {

// The part of a recording that counts.
struct Window {
  bool is_whole = false;
  std::optional<Regex> marker;  // around each step
  std::size_t first_step = 0;   // from 1; 0 leaves them to be found
  std::size_t last_step = 0;
};

Window read_window(const Node& node);

}  // namespace aorta
