#pragma once

#include "core/report/analysis/counter_views.hpp"

namespace aorta {

// Rows for all kernels together have no kernel. Nothing, not even a header, if there are no rows.
std::string counter_view_as_csv(const Summary& summary, CounterView view);

}  // namespace aorta
