#include "core/recipe/filter.hpp"

namespace aorta {
namespace {

Filter::Launches read_launches(const Node& node, const std::string& token) {
  const auto number = [](std::string_view digits) {
    return std::ranges::all_of(digits, is_digit) ? parse_integer(digits).value_or(0) : 0;
  };
  const auto separator = token.find_first_of(":-");
  const auto first = number(token.substr(0, separator));
  const auto last = separator == std::string::npos ? first : number(token.substr(separator + 1));
  if (first < 1 || last < first) {
    node.reject(text_of("'{}' is not a launch number or range. Give N or A:B, counting from 1, with A <= B.", token));
  }
  return {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last)};
}

}  // namespace

bool Filter::keeps_name(std::string_view name) const {
  const auto found = [&](const Regex& regex) { return regex.found_in(name); };
  return (kernel.empty() || std::ranges::any_of(kernel, found)) && std::ranges::all_of(required_kernel, found) &&
         std::ranges::none_of(exclude_kernel, found);
}

bool Filter::keeps_launch(std::uint64_t number) const {
  const auto holds = [&](const Launches& range) { return number >= range.first && number <= range.last; };
  return number > skip_first && (dispatch.empty() || std::ranges::any_of(dispatch, holds));
}

std::uint64_t Filter::deciding_launches() const {
  return dispatch.empty() ? skip_first : std::ranges::max(dispatch, {}, &Launches::last).last;
}

Filter read_filter(const Node& node) {
  for (const auto& device : node.find("device") != nullptr ? node.find("device")->one_or_more() : std::vector<Node>()) {
    if (device.origin == "--device" && device.text.find_first_of(",+") != std::string::npos)
      device.reject(text_of(
          "it takes one number, and chooses whose records count. To run trials on several GPUs, use --devices {}",
          device.text));
  }
  node.allow_keys({"kernel", "exclude_kernel", "dispatch", "device", "skip_first", "operator"});
  const auto each = [&](const char* key) {
    return node.find(key) != nullptr ? node.find(key)->one_or_more() : std::vector<Node>();
  };
  Filter filter;
  for (const auto& item : each("kernel")) filter.kernel.push_back(item.as_regex());
  for (const auto& item : each("exclude_kernel")) filter.exclude_kernel.push_back(item.as_regex());
  for (const auto& item : each("dispatch")) {
    const auto tokens = split(item.as_text(), ", ");
    for (const auto& token : tokens.empty() ? Strings{item.text} : tokens) {
      filter.dispatch.push_back(read_launches(item, token));
    }
  }
  for (auto item : each("device")) {
    const auto tokens = split(item.as_text(), ", ");
    for (const auto& token : tokens.empty() ? Strings{item.text} : tokens) {
      item.text = token;
      filter.devices.push_back(static_cast<std::int32_t>(item.as_integer(0)));
    }
  }
  for (const auto& item : each("operator")) filter.operators.push_back(item.as_text());
  if (const auto* skip = node.find("skip_first")) filter.skip_first = static_cast<std::uint64_t>(skip->as_integer(0));
  return filter;
}

}  // namespace aorta
