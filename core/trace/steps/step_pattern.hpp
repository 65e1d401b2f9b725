#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "aorta/records.h"

namespace aorta {

struct PatternLaunch {
  std::int64_t start_ns;
  std::int64_t earlier_end_ns;  // of all that started before it
  std::uint32_t length_us;
  std::uint32_t call;  // equal for the kernels of one graph launch; 0 if not known
  aorta_name name;
};

// The positions at which the steps of a repeating pattern begin, and then where the last one ends. Nothing unless the
// pattern is convincing: the layers of one step repeat too, and so do an autotuner's attempts.
std::vector<std::size_t> find_step_pattern(std::span<const PatternLaunch> launches);

}  // namespace aorta
