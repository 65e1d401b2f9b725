#include "core/recipe/node.hpp"

#include <cmath>

#include "support/console.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

std::string describe_node(const Node& node) {
  if (node.kind == Node::Kind::scalar) return text_of("'{}'", abbreviate(node.text, 80));
  return node.is_null() ? "nothing" : (node.is_list() ? "a list" : "a mapping");
}

}  // namespace

Node Node::from_value(const Value& value, const std::string& origin) {
  Node node{.origin = origin};
  if (value.is_array()) {
    node.kind = Kind::list;
    for (const auto& item : value.items()) node.children.push_back(from_value(item, origin));
  } else if (value.is_object()) {
    node.kind = Kind::map;
    for (const auto& [name, member] : value.members())
      node.children.emplace_back(from_value(member, origin)).key = name;
  } else if (!value.is_null()) {
    node.kind = Kind::scalar;
    node.text = value.is_text() ? value.text() : to_json(value);
  }
  return node;
}

Value Node::to_value() const {
  if (kind == Kind::scalar) return text;
  if (is_null()) return {};
  Value::Array array;
  Value::Object object;
  for (const auto& child : children) {
    if (is_list()) array.push_back(child.to_value());
    if (is_map()) object.emplace_back(child.key, child.to_value());
  }
  return is_list() ? Value(std::move(array)) : Value(std::move(object));
}

const Node* Node::find(std::string_view name) const {
  for (const auto& child : members()) {
    if (child.key == name) return child.is_null() ? nullptr : &child;
  }
  return nullptr;
}

const Node& Node::require(std::string_view name) const {
  const auto* child = find(name);
  if (child == nullptr) reject(text_of("the key '{}' is required", name));
  return *child;
}

Node& Node::put(const std::string& name, Node value) {
  members();
  kind = Kind::map;
  const auto existing = std::ranges::find(children, name, &Node::key);
  auto& child = existing != children.end() ? *existing : children.emplace_back();
  child = std::move(value);
  child.key = name;
  child.path = path.empty() ? name : text_of("{}.{}", path, name);
  assign_paths(child);
  return child;
}

Node& Node::section(const std::string& name, const std::string& new_origin) {
  if (find(name) == nullptr) return put(name, Node{.kind = Kind::map, .origin = new_origin});
  return *std::ranges::find(children, name, &Node::key);
}

std::string Node::located(std::string_view message) const {
  if (path.empty() || origin.starts_with("--")) return text_of("{}: {}", origin, message);
  return text_of("{}: {}: {}", origin, path, message);
}

void Node::reject(std::string_view message) const {
  if (origin.starts_with("--")) throw UsageError(located(message));
  throw Error(located(message));
}

const std::vector<Node>& Node::items() const {
  if (!is_list()) reject(text_of("expected a list, such as [a, b], but found {}", describe_node(*this)));
  return children;
}

const std::vector<Node>& Node::members() const {
  if (!is_map() && !is_null())
    reject(text_of("expected a mapping of keys to values, but found {}", describe_node(*this)));
  return children;
}

void Node::allow_keys(const Strings& allowed) const {
  for (const auto& child : members()) {
    if (contains(allowed, child.key)) continue;
    auto hint = did_you_mean(child.key, allowed);
    if (hint.empty()) hint = text_of(" The keys here are: {}.", join(allowed, ", "));
    const auto inside = path.empty() ? "" : " in " + path;
    fail("{}: unknown key '{}'{}.{}", child.origin, abbreviate(child.key, 80), inside, hint);
  }
}

const std::string& Node::as_text() const {
  if (kind != Kind::scalar) {
    reject(text_of("expected a single value, but found {}{}", describe_node(*this),
                   is_null() ? "" : ". Quote text that holds braces, brackets or a colon."));
  }
  if (contains(text, '\0')) reject("a value may not hold a NUL character");
  return text;
}

std::vector<Node> Node::one_or_more() const {
  if (kind == Kind::scalar) return {*this};
  if (items().empty()) reject("the list is empty; give at least one entry, or leave the key out");
  return children;
}

Strings Node::as_texts() const {
  if (kind == Kind::scalar) return {as_text()};
  Strings texts;
  for (const auto& item : items()) texts.push_back(item.as_text());
  return texts;
}

bool Node::as_boolean() const {
  const auto word = lower(trim(as_text()));
  if (contains(Strings{"true", "yes", "on", "1"}, word)) return true;
  if (contains(Strings{"false", "no", "off", "0"}, word)) return false;
  reject(text_of("expected true or false, but found {}", describe_node(*this)));
}

std::int64_t Node::as_integer(std::int64_t least, std::int64_t most) const {
  auto digits = replace_all(trim(as_text()), "_", "");
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);  // as a script that computes it writes it
  const auto value = parse_integer(digits);
  if (value && *value >= least && *value <= most) return *value;
  reject(text_of("expected a whole number from {} to {}, but found {}", least, most, describe_node(*this)));
}

double Node::as_number() const {
  const auto value = parse_number(replace_all(trim(as_text()), "_", ""));
  if (value && std::isfinite(*value) && *value >= 0) return *value;
  reject(text_of("expected a number that is not negative, such as 1.5, but found {}", describe_node(*this)));
}

double Node::as_positive_number() const {
  if (as_number() == 0) reject("must be greater than 0");
  return as_number();
}

std::string Node::as_choice(const Strings& choices) const {
  auto word = lower(trim(as_text()));
  if (contains(choices, word)) return word;
  reject(text_of("{} is not one of: {}.{}", describe_node(*this), join(choices, ", "), did_you_mean(word, choices)));
}

Regex Node::as_regex() const {
  if (trim(as_text()).empty()) reject("the regular expression is blank");
  try {
    return Regex(text);
  } catch (const Error& error) {
    reject(error.what());
  }
}

void assign_paths(Node& node) {
  for (std::size_t index = 0; index < node.children.size(); ++index) {
    auto& child = node.children[index];
    child.path = node.is_list() ? text_of("{}[{}]", node.path, index)
                                : text_of("{}{}{}", node.path, node.path.empty() ? "" : ".", abbreviate(child.key, 80));
    assign_paths(child);
  }
}

}  // namespace aorta
