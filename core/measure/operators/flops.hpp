#pragma once

#include <string_view>

namespace aorta {

// The floating-point operations of one call of a GEMM or attention operator; 0 for any other, or if the shapes do not
// tell. `shapes` and `scalars` are as in aorta_range.
double operator_flops(std::string_view name, std::string_view shapes, std::string_view scalars);

}  // namespace aorta
