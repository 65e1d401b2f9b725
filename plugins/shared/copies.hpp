#pragma once

#include <string>
#include <string_view>

namespace aorta {

// One spelling, such as "host to device" or "fill", whichever profiler named the copy. Other text stays as it is.
std::string copy_direction(std::string_view text);

}  // namespace aorta
