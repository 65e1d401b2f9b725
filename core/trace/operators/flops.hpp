#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace aorta {

// The floating-point operations of one call of a GEMM or attention operator; 0 for any other, or if the shapes do not
// tell. `shapes` and `scalars` are as in aorta_range.
double operator_flops(std::string_view name, std::string_view shapes, std::string_view scalars);

using Shape = std::vector<double>;

std::vector<Shape> parse_shapes(std::string_view text);
// 0 for a scalar or a list.
double elements_of(const Shape& shape);
// The size of an element of each input; 0 for one that is no tensor.
std::vector<int> element_bytes(std::string_view types);

// The least that one call must read and write; 0 if the operator is not known.
double operator_bytes(std::string_view name, std::string_view shapes, std::string_view types);

// `batch` products of an m by k matrix with a k by n one.
struct Product {
  double batch, m, n, k;
  int element_bytes;

  double flops() const { return 2 * batch * m * n * k; }
  double elements() const { return batch * (m * k + k * n + m * n); }
};
std::optional<Product> product_of(std::string_view name, std::string_view shapes, std::string_view types);

}  // namespace aorta
