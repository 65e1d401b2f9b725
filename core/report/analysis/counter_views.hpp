#pragma once

#include "core/model/summary.hpp"

namespace aorta {

// The parts of a summary that say why a kernel is slow, as `aorta analyze` prints them.

enum class CounterView { metric, memory, counter, roofline, dispatch, operators, instruction };
constexpr auto names_of(CounterView /*any*/) {
  return std::array{"metric", "memory", "counter", "roofline", "dispatch", "operator", "instruction"};
}

// At most `top` kernels, operators or instructions, or all if that is 0.
std::string counter_view_as_table(const Summary& summary, CounterView view, std::size_t top);
// Some of the metrics, each block named as by a number of rocprof-compute's, a set or a part of the hardware.
std::string blocks_as_table(const Summary& summary, const Strings& blocks, std::size_t top);
// Drops all others, for JSON and CSV.
void keep_metrics_of_blocks(Summary& summary, const Strings& blocks);
// What follows the table of kernels: the first table of metrics, and the other views that have something to show.
std::string counter_digest(const Summary& summary);

}  // namespace aorta
