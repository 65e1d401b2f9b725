#pragma once

#include "core/model/summary.hpp"

namespace aorta {

// The parts of a summary that say why a kernel is slow, as `aorta analyze` prints them.

enum class CounterView { metric, counter, roofline, dispatch, operators, instruction };
constexpr auto names_of(CounterView /*any*/) {
  return std::array{"metric", "counter", "roofline", "dispatch", "operator", "instruction"};
}

// At most `top` kernels, operators or instructions, or all if that is 0.
std::string counter_view_as_table(const Summary& summary, CounterView view, std::size_t top);
// What follows the table of kernels: the first table of metrics, and the other views that have something to show.
std::string counter_digest(const Summary& summary);

}  // namespace aorta
