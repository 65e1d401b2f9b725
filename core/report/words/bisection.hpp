#pragma once

#include "core/store/run.hpp"

namespace aorta {

// What the bisection found, or where it stands.
std::string describe_bisection(const BisectionState& state, const Run& run);

}  // namespace aorta
