#include "core/trace/operators/marker_text.hpp"

#include "support/regex.hpp"

namespace aorta {

OperatorMarker parse_operator_marker(std::string_view text) {
  // "a/b:#1@file.py:46/#3@aten.nested:0", perhaps with "|torch" after it
  static const Regex stacked(R"(^(.+?):#\d+@(.*?):(\d+)(?:/#|\||$))");
  // "name:file.py:46|seqNr=3|torch", or "name:n/a|..."
  static const Regex flat(R"(^(.+?):(?:n/a|([^:|]+:\d+))\|)");
  // "aten::mm, seq = 3, op_id = 7"
  static const Regex numbered(R"(^(.+?), (?:seq|op_id|sizes) = )");
  const auto group = [](const Regex::Match& match, std::size_t index) {
    return std::string(match.groups[index].value_or(""));
  };

  if (const auto match = stacked.search(text)) {
    OperatorMarker marker{split(group(*match, 1), "/"), true};
    for (auto& name : marker.path) name = replace_all(replace_all(name, "%2F", "/"), "%25", "%");
    if (group(*match, 3) != "0") marker.source = group(*match, 2) + ":" + group(*match, 3);
    if (!marker.path.empty()) return marker;
  }
  if (const auto match = flat.search(text)) return {{group(*match, 1)}, false, group(*match, 2)};
  const auto match = numbered.search(text);
  return {{match ? group(*match, 1) : std::string(text)}};
}

}  // namespace aorta
