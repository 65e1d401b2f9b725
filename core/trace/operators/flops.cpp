#include "core/trace/operators/flops.hpp"

#include <numeric>
#include <vector>

#include "support/regex.hpp"
#include "support/text.hpp"

namespace aorta {

namespace {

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

std::vector<int> element_bytes(std::string_view types) {
  std::vector<int> sizes;
  for (const auto& type : split(lower(types), ",")) {
    const auto is = [&](auto... words) { return (has_text(type, words) || ...); };
    if (is("scalar", "list")) {
      sizes.push_back(0);
    } else if (is("float8", "char", "bool")) {
      sizes.push_back(1);
    } else if (is("half", "bfloat16", "short")) {
      sizes.push_back(2);
    } else {
      sizes.push_back(is("double", "long") ? 8 : (is("float", "int") ? 4 : 0));
    }
  }
  return sizes;
}

double elements_of(const Shape& shape) {
  return shape.empty() ? 0 : std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

double operator_bytes(std::string_view name, std::string_view shapes, std::string_view types) {
  static const Regex elementwise(
      R"(^aten::(?:add|sub|mul|div|pow|neg|exp|log|sqrt|rsqrt|tanh|sigmoid|relu|gelu|silu|clamp(?:_min)?|threshold|where|masked_fill|lerp|addcmul|addcdiv|_softmax|_log_softmax|native_layer_norm|native_dropout|(?:cudnn|miopen|native)_batch_norm)(?:_|_backward(?:_data)?)?$)");
  static const Regex in_place(R"(^aten::(?:copy_|fill_|zero_|sum|mean|amax|argmax|linalg_vector_norm)$)");
  const auto inputs = parse_shapes(shapes);
  const auto sizes = element_bytes(types);
  if (inputs.size() != sizes.size() || inputs.empty()) return 0;
  double all = 0;
  double largest = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    all += elements_of(inputs[at]) * sizes[at];
    largest = std::max(largest, elements_of(inputs[at]) * sizes[at]);
  }
  if (const auto product = product_of(name, shapes, types))
    return all + product->batch * product->m * product->n * product->element_bytes;
  // These read a part of their first input, as large as the index says.
  if ((name == "aten::take" || name == "aten::gather") && inputs.size() > 1) {
    const auto& index = inputs[name == "aten::take" ? 1 : std::min<std::size_t>(2, inputs.size() - 1)];
    return elements_of(index) * (8 + 2 * sizes[0]);
  }
  if (elementwise.found_in(name)) return all + largest;
  return in_place.found_in(name) ? all : 0;
}

std::optional<Product> product_of(std::string_view name, std::string_view shapes, std::string_view types) {
  const std::size_t first = name == "aten::addmm" || name == "aten::baddbmm" ? 1 : 0;
  if (first == 0 && name != "aten::mm" && name != "aten::bmm" && name != "aten::_scaled_mm") return std::nullopt;
  const auto inputs = parse_shapes(shapes);
  const auto sizes = element_bytes(types);
  if (product_flops(inputs, first, false) == 0) return std::nullopt;
  const auto& left = inputs[first];
  return Product{left.size() == 3 ? left[0] : 1, left[left.size() - 2], inputs[first + 1].back(), left.back(),
                 first < sizes.size() ? sizes[first] : 0};
}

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

}  // namespace aorta
