#pragma once

#include <string>

#include "support/text.hpp"
#include "support/value.hpp"

// The parts of a summary that say why a kernel is slow, as `aorta analyze` prints them.
namespace aorta {

// metric, counter, roofline, dispatch, operator, instruction
const Strings& counter_view_names();

// At most `top` kernels, operators or instructions, or all if that is 0.
std::string counter_view_as_table(const Value& summary, const std::string& view, std::size_t top);
std::string counter_view_as_csv(const Value& summary, const std::string& view);

// What follows the table of kernels: the first table of metrics, and the other views that have something to show.
std::string counter_digest(const Value& summary);

}  // namespace aorta
