#pragma once

#include <string>

#include "support/text.hpp"
#include "support/value.hpp"

// A summary as `aorta analyze` prints it.
namespace aorta {

// kernel, device, process, rank, api, copy, marker
const Strings& view_names();
// The first view that has rows.
std::string default_view(const Value& summary);

// At most `top` rows, or all if that is 0.
std::string view_as_table(const Value& summary, const std::string& view, std::size_t top);
std::string view_as_csv(const Value& summary, const std::string& view, std::size_t top);
std::string occupancy_as_table(const Value& summary);

}  // namespace aorta
