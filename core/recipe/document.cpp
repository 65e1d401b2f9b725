#include "core/recipe/document.hpp"

#include <iconv.h>
#include <array>
#include <set>

#include "support/files.hpp"
#include "support/install.hpp"
#include "support/json.hpp"
#include "support/variables.hpp"

namespace aorta {
namespace {

std::string from_utf16(std::string bytes, const std::string& path) {
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail("{} is saved as UTF-16. Save it as UTF-8.", path);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size() / 2 * 2;
  std::size_t out_left = text.size();
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  if (in_left > 0) fail("{} is saved as UTF-16, and is damaged. Save it as UTF-8.", path);
  return text.substr(0, text.size() - out_left);
}

// What copying from a web page or a chat leaves behind. A parser's own message would not name it.
std::string pasting_hint(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, const char*>, 3> leftovers{{
      {"```", "a Markdown fence (```); remove it"},
      {"\u00A0", "a non-breaking space; type an ordinary one"},
      {"\u201C", "a curly quote; type a straight one"},
  }};
  for (const auto& [bytes, advice] : leftovers) {
    const auto at = text.find(bytes);
    if (at != std::string_view::npos)
      return text_of("\nLine {} holds {}.", count_lines(text.substr(0, at)) + 1, advice);
  }
  return "";
}

Node parse_by_suffix(const std::string& text, const std::string& path) {
  const auto name = lower(path);
  try {
    if (name.ends_with(".json")) return parse_json_document(text, path);
    return name.ends_with(".toml") ? parse_toml_document(text, path) : parse_yaml_document(text, path);
  } catch (const Error& error) {
    fail("{}{}", error.what(), pasting_hint(text));
  }
}

void check_tree(const Node& node) {
  if (valid_utf8(node.text) != node.text) node.reject("this text is not UTF-8. Save the file as UTF-8.");
  if (node.is_map() && node.children.size() > DocumentLimits::keys)
    node.reject(text_of("a mapping may have at most {} keys", DocumentLimits::keys));
  std::set<std::string_view> keys;
  for (const auto& child : node.children) {
    if (node.is_map() && !keys.insert(child.key).second) child.reject("this key is given twice; remove one");
    check_tree(child);
  }
}

}  // namespace

// Windows tools save text with a byte order mark, and PowerShell saves it as UTF-16.
std::string decode_text(std::string_view bytes, const std::string& path) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) text = from_utf16(text, path);
  if (contains(text, '\0')) fail("{} holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8 text.", path);
  text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  return text;
}

void DocumentBudget::spend(const Node& node, std::size_t depth) {
  if (depth > DocumentLimits::depth) fail("{}: nested more than {} levels deep", node.origin, DocumentLimits::depth);
  bytes_ += node.key.size() + node.text.size();
  if (++nodes_ > DocumentLimits::nodes || bytes_ > DocumentLimits::expanded_bytes) {
    fail("{}: too large with its aliases expanded; the limit is {} values and {} MiB", node.origin,
         DocumentLimits::nodes, DocumentLimits::expanded_bytes >> 20U);
  }
}

Node parse_document(std::string_view bytes, const std::string& path) {
  const auto text = decode_text(bytes, path);
  auto root = parse_by_suffix(text, path);
  root.origin = path;
  if (root.is_null()) fail("{} is empty", path);
  if (!root.is_map()) fail("{}: expected keys with values at the top, such as 'schema_version: 1'", path);
  assign_paths(root);
  check_tree(root);
  return root;
}

std::string read_document_bytes(const std::string& path) {
  auto bytes = read_file(path, DocumentLimits::bytes + 1);
  if (bytes.size() > DocumentLimits::bytes)
    fail("{} is larger than the limit of {} MiB", path, DocumentLimits::bytes >> 20U);
  return bytes;
}

Node read_document(const std::string& path) { return parse_document(read_document_bytes(path), path); }

std::vector<Node> read_table_entries(const char* variable, const std::string& file, const char* key) {
  auto paths = split(environment_value(variable).value_or(""), ":");
  paths.push_back(installed_path("share/aorta/" + file));
  std::vector<Node> entries;
  for (const auto& path : paths) {
    const auto document = read_document(path);
    document.allow_keys({key});
    std::ranges::move(document.require(key).one_or_more(), std::back_inserter(entries));
  }
  return entries;
}

}  // namespace aorta
