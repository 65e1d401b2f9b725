#pragma once

#include "core/model/facts/conclusions.hpp"

namespace aorta {

// A few sentences that start with the cell's name. `threshold` is the run's.
std::string describe_conclusion(const std::string& cell, const Conclusion& conclusion, double threshold);

// "Best: ...". `cells` is how many the run has.
std::string describe_best(const Best& best, std::size_t cells);

// ROCm/aorta's tag, such as "speed (+20%)".
std::string describe_confound(const Confound& confound);

}  // namespace aorta
