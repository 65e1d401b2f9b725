#pragma once

#include "core/store/run.hpp"

namespace aorta {

// The metric that the run is judged by. None if the one that the recipe names will not do.
std::optional<std::uint32_t> choose_objective(const Run& run);

// Why it will not do, and what would. Nothing if no trial has passed, since any metric may be yet to come.
std::optional<std::string> objective_problem(const Run& run);

}  // namespace aorta
