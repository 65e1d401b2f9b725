#pragma once

#include "support/variables.hpp"

namespace aorta {

// NAME=VALUE lines, as `env`, `export -p` and .env files have them. Nothing in a value is expanded.
Variables read_variables_file(const std::string& path, Strings& warnings);

}  // namespace aorta
