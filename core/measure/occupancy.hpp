#pragma once

#include <vector>

#include "core/measure/names.hpp"
#include "support/value.hpp"

namespace aorta {

struct Interval {
  std::int64_t start_ns;
  std::int64_t end_ns;
  aorta_name name;
};

// One device from its first kernel's start to its last one's end: busy, idle and overlapped time, and the longest
// gaps. There must be an interval.
Value measure_occupancy(std::vector<Interval> intervals, const NameTable& names);

}  // namespace aorta
