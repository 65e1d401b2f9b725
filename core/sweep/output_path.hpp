#pragma once

#include "core/trial/ranks/rank_variables.hpp"
#include "support/text.hpp"

namespace aorta {

// Replaces %hostname%, %gpumodel%, %env{NAME}% and %rank%. One rank among several gets a folder of its own even if
// the path has no %rank%.
std::string expand_output_path(std::string path, const std::optional<Rank>& rank, Strings& warnings);

}  // namespace aorta
