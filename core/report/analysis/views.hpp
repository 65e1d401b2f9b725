#pragma once

#include "core/model/summary.hpp"

namespace aorta {

// A summary as `aorta analyze` prints it.

enum class View { kernel, device, process, rank, api, copy, marker, collective, module, source, shape };
constexpr auto names_of(View /*any*/) {
  return std::array{"kernel", "device",     "process", "rank",   "api",  "copy",
                    "marker", "collective", "module",  "source", "shape"};
}

// The first view that has rows.
View default_view(const Summary& summary);
// At most `top` rows, or all if that is 0.
std::string view_as_table(const Summary& summary, View view, std::size_t top);
std::string view_as_csv(const Summary& summary, View view, std::size_t top);
std::string occupancy_as_table(const Summary& summary);

}  // namespace aorta
