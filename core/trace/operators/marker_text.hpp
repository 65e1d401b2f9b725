#pragma once

#include <string>
#include <string_view>

#include "support/text.hpp"

namespace aorta {

// What a marker's text says of an operator, without the details of the one call.
struct OperatorMarker {
  Strings path;                // outermost first
  bool is_whole_path = false;  // else the markers around it give the rest
  std::string source{};        // "train.py:46", of the first in the path
};

// Reads rocprof-compute's stacked and flat forms and PyTorch's own. Any other text is a name as it stands.
OperatorMarker parse_operator_marker(std::string_view text);

}  // namespace aorta
