#pragma once

#include "core/model/facts/tried_switches.hpp"
#include "core/recipe/switches.hpp"

namespace aorta {

// The speed-up with its interval, or that nothing was kept.
std::string describe_speed_up(const SwitchReview& review);
// Why it was not kept, or else what it costs.
std::string describe_tried_switch(const TriedSwitch& tried);
// The edit that makes a kept switch permanent, at its line.
std::string describe_edit(const TriedSwitch& tried, const Switch& remedy);

}  // namespace aorta
