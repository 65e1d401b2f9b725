#pragma once

#include <set>

#include "core/measure/names.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

// Which part of the filter left nothing, with the nearest names or the devices that exist.
std::string explain_empty_filter(const Filter& filter, const std::set<aorta_name>& kernels_seen,
                                 const std::set<std::int32_t>& devices_seen, const NameTable& names);

}  // namespace aorta
