#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "core/recipe/document.hpp"

namespace aorta {
namespace {

class YamlConverter {
 public:
  explicit YamlConverter(std::string path) : path_(std::move(path)) {}

  // A member is placed at its key, because an empty value has no line of its own.
  Node convert(const YAML::Node& source, const YAML::Node& placed_at, std::string key, std::size_t depth) {
    Node node{.key = std::move(key), .origin = text_of("{}:{}", path_, placed_at.Mark().line + 1)};
    if (source.IsScalar()) {
      node.kind = Node::Kind::scalar;
      node.text = source.Scalar();
    }
    budget_.spend(node, depth);
    if (source.IsSequence()) {
      node.kind = Node::Kind::list;
      for (const auto& item : source) node.children.push_back(convert(item, item, "", depth + 1));
    } else if (source.IsMap()) {
      node.kind = Node::Kind::map;
      convert_members(source, node, depth);
    }
    return node;
  }

 private:
  void convert_members(const YAML::Node& source, Node& node, std::size_t depth) {
    std::vector<Node> merged;
    for (const auto& member : source) {
      auto child = convert(member.second, member.first, member.first.Scalar(), depth + 1);
      if (!member.first.IsScalar()) child.reject("a key must be plain text. Quote a value that starts with a brace.");
      if (child.key != "<<") {
        node.children.push_back(std::move(child));
        continue;
      }
      for (const auto& map : child.is_list() ? child.children : std::vector{child}) {
        merged.insert(merged.end(), map.members().begin(), map.members().end());
      }
    }
    if (merged.empty()) return;
    std::set<std::string> keys;
    for (const auto& child : node.children) keys.insert(child.key);
    for (auto& member : merged) {
      if (keys.insert(member.key).second) node.children.push_back(std::move(member));
    }
  }

  std::string path_;
  DocumentBudget budget_;
};

std::string yaml_hint(const std::string& text, const YAML::Exception& error) {
  if (has_text(error.msg, "escape")) return " Put a regular expression or a Windows path in single quotes.";
  if (has_text(text, "\n\t")) return " Indent with spaces, not tabs.";
  return " Check the indentation, and quote values that hold ': ', '#', braces or brackets.";
}

// Anything but a plain word is quoted, so that no other reader takes 1:30 or .inf for a number.
void emit_text(YAML::Emitter& out, const std::string& text) {
  const auto is_plain = [](char c) { return is_word_character(c) || contains(std::string_view("./-"), c); };
  if (text.empty() || !is_word_character(text[0]) || !std::ranges::all_of(text, is_plain)) out << YAML::DoubleQuoted;
  out << valid_utf8(text);
}

void emit(YAML::Emitter& out, const Node& node) {
  if (node.kind == Node::Kind::scalar) return emit_text(out, node.text);
  if (node.is_null()) return void(out << YAML::Null);
  if (node.children.empty()) out << YAML::Flow;
  out << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (const auto& child : node.children) {
    if (node.is_map()) emit_text(out, child.key);
    emit(out, child);
  }
  out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string to_yaml(const Node& root) {
  YAML::Emitter out;
  emit(out, root);
  return std::string(out.c_str()) + "\n";
}

Node parse_yaml_document(const std::string& text, const std::string& path) {
  try {
    const auto root = YAML::Load(text);
    auto node = YamlConverter(path).convert(root, root, "", 0);
    // Load stops at the end of the first document; settings after it must not be lost silently.
    const auto next = text.find("\n---", static_cast<std::size_t>(std::max(0, root.Mark().pos)));
    if (next != std::string::npos && !YAML::Load(text.substr(next)).IsNull()) {
      fail("{}:{}: a second YAML document starts here; remove the '---'", path,
           2 + std::count(text.data(), text.data() + next, '\n'));
    }
    return node;
  } catch (const YAML::DeepRecursion& error) {
    fail("{}:{}: nested more than {} levels deep", path, error.mark.line + 1, DocumentLimits::depth);
  } catch (const YAML::Exception& error) {
    fail("{}:{}: not valid YAML: {}.{}", path, error.mark.line + 1, error.msg, yaml_hint(text, error));
  }
}

}  // namespace aorta
