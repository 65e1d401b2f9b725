#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/regex.hpp"
#include "support/text.hpp"
#include "support/value.hpp"

namespace aorta {

// A piece of a recipe or configuration, whichever format or flag it came from. Scalars keep the text as it was
// written, so that 1.10, 007 and `on` reach the command unchanged; the reader of each key decides the type.
struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key{};
  std::string text{};
  std::vector<Node> children{};
  std::string origin{};  // "recipe.yaml:12", or the flag
  std::string path{};    // "collect.rocprof.trace"

  static Node from_value(const Value& value, const std::string& origin);
  Value to_value() const;

  bool is_null() const { return kind == Kind::null; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  // Null when the key is absent or its value is null.
  const Node* find(std::string_view name) const;
  const Node& require(std::string_view name) const;
  // Adds the key, or replaces its value.
  Node& put(const std::string& name, Node value);
  // The mapping under `name`, made if need be.
  Node& section(const std::string& name, const std::string& new_origin);

  // Throws "origin: path: message"; a UsageError if the value came from a flag.
  [[noreturn]] void reject(std::string_view message) const;
  std::string located(std::string_view message) const;

  // Each of these rejects a node of another shape.
  const std::vector<Node>& items() const;
  const std::vector<Node>& members() const;
  // Rejects keys outside `allowed`, suggesting the nearest.
  void allow_keys(const Strings& allowed) const;
  const std::string& as_text() const;
  // A lone scalar counts as a list of one.
  std::vector<Node> one_or_more() const;
  Strings as_texts() const;
  bool as_boolean() const;
  std::int64_t as_integer(std::int64_t least, std::int64_t most = 1'000'000'000) const;
  double as_number() const;
  double as_positive_number() const;
  // In lower case.
  std::string as_choice(const Strings& choices) const;
  template <NamedEnum Enum>
  Enum as_one_of(std::initializer_list<Enum> choices) const {
    Strings names;
    for (const auto choice : choices) names.emplace_back(name_of(choice));
    return enum_named<Enum>(as_choice(names)).value();
  }
  Regex as_regex() const;
};

// Fills in `path` below `node`.
void assign_paths(Node& node);

}  // namespace aorta
