#pragma once

#include <span>

#include "core/trace/links/meanings.hpp"

namespace aorta {

// The work of one step, in just enough detail to tell kinds of step apart.
struct StepContent {
  std::array<float, Meanings::most_classes> launches{};  // by class
  std::array<float, Meanings::most_classes> ns{};
  std::uint32_t signature = 0;  // of its kernels' names, in any order
  ServingPhase phase = ServingPhase::none;
};

struct StepKinds {
  Strings names;  // the commonest first, unless markers name them
  std::vector<std::uint8_t> of_step;
  bool are_marked = false;
};

// By what their markers say, or else by what they launch.
StepKinds find_step_kinds(std::span<const StepContent> steps, const Strings& class_names);

}  // namespace aorta
