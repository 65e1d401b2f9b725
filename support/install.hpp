#pragma once

#include <string>
#include <string_view>

namespace aorta {

const char* aorta_version();

const std::string& own_executable();

// A path in the installed tree, found from this executable so that the tree can be moved.
std::string installed_path(std::string_view relative);

}  // namespace aorta
