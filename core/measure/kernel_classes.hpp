#pragma once

#include <string>
#include <string_view>

namespace aorta {

inline constexpr std::string_view communication_class = "communication";
inline constexpr std::string_view copy_class = "copy";
inline constexpr std::string_view other_class = "other";

// By the table in kernels.toml, after the user's own. Throws if one of those is flawed.
std::string_view class_of_kernel(std::string_view name);

}  // namespace aorta
