#include "core/measure/operators/flops.hpp"

#include <vector>

#include "support/text.hpp"

namespace aorta {

namespace {

using Shape = std::vector<double>;

// An input that is a list of tensors gets no shape.
std::vector<Shape> parse_shapes(std::string_view text) {
  std::vector<Shape> shapes;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == '[' ? 1 : (text[at] == ']' ? -1 : 0);
    if (text[at] == '[' && depth == 2) shapes.emplace_back();
    if (depth != 2 || !is_digit(text[at]) || shapes.empty()) continue;
    if (!is_digit(text[at - 1])) shapes.back().push_back(0);
    if (!shapes.back().empty()) shapes.back().back() = 10 * shapes.back().back() + (text[at] - '0');
  }
  return shapes;
}

// [.., M, K] by [.., K, N]
double product_flops(const std::vector<Shape>& inputs, std::size_t first, bool adds) {
  if (inputs.size() < first + 2) return 0;
  const auto& left = inputs[first];
  const auto& right = inputs[first + 1];
  if (left.size() < 2 || left.size() > 3 || right.size() != left.size() || left.back() != right[right.size() - 2])
    return 0;
  const double outputs = (left.size() == 3 ? left[0] : 1) * left[left.size() - 2] * right.back();
  return outputs * (2 * left.back() + (adds ? 1 : 0));
}

// Query, key and value are [batch, heads, length, size], after the gradient in a backward pass. Of the flags that
// follow, is_causal comes next after the dropout rate, which is the first number with a point.
double attention_flops(const std::vector<Shape>& inputs, std::string_view scalars, bool is_backward) {
  const std::size_t first = is_backward ? 1 : 0;
  if (inputs.size() < first + 3 || scalars.empty()) return 0;
  const auto& query = inputs[first];
  const auto& key = inputs[first + 1];
  const auto& value = inputs[first + 2];
  if (query.size() != 4 || key.size() != 4 || value.size() != 4) return 0;
  const auto flags = scalars.substr(std::min(scalars.find('.'), scalars.size()));
  const bool is_causal = flags.find("\"True\"") < flags.find("\"False\"");
  return 2 * query[0] * query[1] * query[2] * key[2] * (query[3] + value[3]) * (is_causal ? 0.5 : 1) *
         (is_backward ? 2.5 : 1);
}

}  // namespace

double operator_flops(std::string_view name, std::string_view shapes, std::string_view scalars) {
  if (name == "aten::mm" || name == "aten::bmm" || name == "aten::_scaled_mm")
    return product_flops(parse_shapes(shapes), 0, false);
  if (name == "aten::addmm" || name == "aten::baddbmm") return product_flops(parse_shapes(shapes), 1, true);
  if (!name.starts_with("aten::_scaled_dot_product_") || has_text(name, "math")) return 0;
  return attention_flops(parse_shapes(shapes), scalars, name.ends_with("_backward"));
}

}  // namespace aorta
