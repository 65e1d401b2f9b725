#pragma once

#include <vector>

#include "core/measure/names.hpp"
#include "core/model/summary.hpp"

namespace aorta {

struct Interval {
  std::int64_t start_ns;
  std::int64_t end_ns;
  aorta_name name;
};

// There must be an interval.
Occupancy measure_occupancy(std::vector<Interval> intervals, const NameTable& names);

}  // namespace aorta
