#pragma once

#include "schemas/results/profile.hpp"

namespace aorta {

// The path from the compute units to memory as boxes and arrows, 80 columns wide. Empty if there is none.
std::string memory_chart_text(const Profile& profile);
std::string memory_chart_csv(const Profile& profile);

}  // namespace aorta
