#pragma once

#include <string>
#include <string_view>

namespace aorta {

// SHA-256 as 64 hex digits.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const std::string& path);

}  // namespace aorta
