#pragma once

#include "core/store/run.hpp"

namespace aorta {

// The metric that the run is judged by. None if the one that the recipe names will not do.
std::optional<std::uint32_t> choose_objective(const Run& run);

// The name of an objective that the recipe asks for, and that no trial gave or that has no direction. Nothing if no
// trial has passed, since any metric may be yet to come.
std::optional<std::string> unusable_objective(const Run& run);

}  // namespace aorta
