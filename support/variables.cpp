#include "support/variables.hpp"

#include "support/process.hpp"

namespace aorta {

const Variable* find_variable(const Variables& variables, std::string_view name) {
  for (const auto& variable : variables) {
    if (variable.name == name) return &variable;
  }
  return nullptr;
}

void set_variable(Variables& variables, Variable variable) {
  const auto existing = std::ranges::find(variables, variable.name, &Variable::name);
  (existing != variables.end() ? *existing : variables.emplace_back()) = std::move(variable);
}

std::optional<std::string> effective_value(const Variables& changes, const std::string& name) {
  const auto* changed = find_variable(changes, name);
  return changed != nullptr ? changed->value : environment_value(name.c_str());
}

std::string search_path(const Variables& changes) { return effective_value(changes, "PATH").value_or("/usr/bin:/bin"); }

std::string describe_variables(Variables variables) {
  std::ranges::sort(variables, {}, &Variable::name);
  Strings parts;
  for (const auto& [name, value] : variables) parts.push_back(name + (value ? "=" + *value : " (unset)"));
  return join(parts, " ");
}

Value variables_to_value(const Variables& variables) {
  Value::Object object;
  for (const auto& [name, value] : variables) object.emplace_back(name, value);
  return object;
}

Variables variables_from_value(const Value& object) {
  Variables variables;
  for (const auto& [name, value] : object.members()) {
    variables.push_back({name, value.is_text() ? std::optional(value.text()) : std::nullopt});
  }
  return variables;
}

}  // namespace aorta
