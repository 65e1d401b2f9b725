#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/text.hpp"

namespace aorta {

// A GPU's measured limits, by their column of roofline.csv in lower case: "hbmbw" in GB/s, "fp32flops" in GFLOP/s.
using Ceilings = std::map<std::string, double>;

// The rows of a roofline.csv, by device. Limits that are 0, which stands for unsupported, are left out.
std::map<std::int64_t, Ceilings> read_ceilings(const std::string& path);

bool is_ceiling_column(std::string_view name);

// "fp32", "fp64", ...
const Strings& roofline_data_types();

// The columns that hold a data type's vector and matrix peaks.
std::pair<std::string, std::string> peak_columns(const std::string& data_type);

}  // namespace aorta
