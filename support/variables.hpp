#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/value.hpp"

namespace aorta {

// A change to the inherited environment. No value means that the variable is removed.
struct Variable {
  std::string name;
  std::optional<std::string> value;
  bool operator==(const Variable& other) const = default;
};
using Variables = std::vector<Variable>;

const Variable* find_variable(const Variables& variables, std::string_view name);
void set_variable(Variables& variables, Variable variable);
// With `changes` applied to our own environment.
std::optional<std::string> effective_value(const Variables& changes, const std::string& name);
// The PATH in which a command with these variables is looked up.
std::string search_path(const Variables& changes);
// "A=1 B=2", sorted by name.
std::string describe_variables(Variables variables);

Value variables_to_value(const Variables& variables);
Variables variables_from_value(const Value& object);

}  // namespace aorta
