#include "core/recipe/variables_file.hpp"

#include "core/recipe/document.hpp"
#include "support/error.hpp"

namespace aorta {
namespace {

std::string unquoted_value(std::string_view text) {
  static const Regex quoted(R"re(^(?:'([^']*)'|"((?:[^"\\]|\\.)*)")\s*(?:#.*)?$)re");
  const auto match = quoted.search(text);
  if (!match) return std::string(trim(text.substr(0, text.find(" #"))));
  std::string value(match->groups[1].value_or(match->groups[2].value_or("")));
  for (std::size_t at = 0; match->groups[2] && at + 1 < value.size(); ++at) {
    if (value[at] == '\\' && contains(std::string_view("\\\"$`"), value[at + 1])) value.erase(at, 1);
  }
  return value;
}

}  // namespace

Variables read_variables_file(const std::string& path, Strings& warnings) {
  const Regex several(R"(^export\s+\w+=(?:'[^']*'|"[^"]*"|[^\s'"]*)\s+\w+=)");
  const Regex expansion(R"(^[^=]*=[^'#]*(?<!\\)\$[{A-Za-z_])");
  const Regex assignment(R"(^(?:(?:export|declare -x)\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$)");
  const Regex unset(R"(^(?:unset|export|declare -x)\s+([A-Za-z_]\w*)$)");
  const auto text = decode_text(read_document_bytes(path), path) + "\n";
  Variables variables;
  bool is_in_function = false;  // bash exports those too, over several lines
  for (std::size_t start = 0, number = 1; start < text.size(); start = text.find('\n', start) + 1, ++number) {
    const auto whole = std::string_view(text).substr(start, text.find('\n', start) - start);
    const auto line = trim(whole);
    is_in_function |= line.starts_with("BASH_FUNC_");
    if (std::exchange(is_in_function, is_in_function && whole != "}") || line.empty() || line.starts_with('#'))
      continue;
    const auto match = assignment.search(line) ? assignment.search(line) : unset.search(line);
    if (!match) fail("{}:{}: expected NAME=VALUE, but found '{}'", path, number, abbreviate(printable(line), 80));
    if (valid_utf8(line) != line) fail("{}:{}: this text is not UTF-8. Save the file as UTF-8.", path, number);
    if (variables.size() == DocumentLimits::keys)
      fail("{} has more than the limit of {} variables", path, DocumentLimits::keys);
    const auto& groups = match->groups;
    if (several.found_in(line)) fail("{}:{}: put each variable on a line of its own, or quote the value", path, number);
    if (expansion.found_in(line))
      warnings.push_back(text_of("{}:{}: '$' is taken as it stands; no variable is expanded", path, number));
    set_variable(variables, {std::string(groups[1].value_or("")),
                             groups.size() > 2 ? std::optional(unquoted_value(groups[2].value_or(""))) : std::nullopt});
  }
  return variables;
}

}  // namespace aorta
