#pragma once

#include <string>

#include "core/model/summary.hpp"

namespace aorta {

enum class TimelineView { timeline, step, phase, kernel_class };
constexpr auto names_of(TimelineView /*any*/) { return std::array{"timeline", "step", "phase", "class"}; }

// At most `top` rows, or all if that is 0.
std::string timeline_view_as_table(const Summary& summary, TimelineView view, std::size_t top);
std::string timeline_view_as_csv(const Summary& summary, TimelineView view);

}  // namespace aorta
