#pragma once

#include <string>

#include "support/value.hpp"

namespace aorta {

// One of counter_view_names() as flat objects that all have the same keys. Rows for all kernels together have no
// kernel.
Value::Array counter_view_rows(const Value& summary, const std::string& view);

}  // namespace aorta
