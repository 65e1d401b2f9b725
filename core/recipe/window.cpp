#include "core/recipe/window.hpp"

#include "support/format.hpp"

namespace aorta {

Window read_window(const Node& node) {
  const auto& text = node.as_text();
  if (text == "auto" || text == "all") return {.is_whole = text == "all"};
  if (constexpr std::string_view prefix = "marker:"; text.starts_with(prefix) && text.size() > prefix.size()) {
    auto pattern = node;
    pattern.text = text.substr(prefix.size());
    return {.marker = pattern.as_regex()};
  }
  const auto words = split(text, ":");
  if (words.size() != 3 || words[0] != "steps")
    node.reject(text_of("'{}' is no window. Give auto, all, steps:A:B or marker:REGEX.", text));
  const auto first = parse_integer(words[1]).value_or(0);
  const auto last = parse_integer(words[2]).value_or(0);
  if (first < 1 || last < first) node.reject(text_of("in '{}', count steps from 1, with A <= B", text));
  return {.first_step = static_cast<std::size_t>(first), .last_step = static_cast<std::size_t>(last)};
}

}  // namespace aorta
