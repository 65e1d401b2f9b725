#pragma once

#include "support/text.hpp"

namespace aorta {

// The fields of one line under RFC 4180, unquoted and without the blanks around them. Nothing if its quotes do not
// follow those rules.
std::optional<Strings> split_csv_line(std::string_view line, char delimiter);

}  // namespace aorta
