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

std::string typed_command(const Variables& changes, const Strings& argv) {
  Strings words{"env"};
  for (const auto& [name, value] : changes) {
    if (value) words.push_back(name + "=" + *value);
    if (!value) words.insert(words.begin() + 1, {"-u", name});
  }
  if (words.size() == 1) words.clear();
  words.insert(words.end(), argv.begin(), argv.end());
  return shell_words(words);
}

}  // namespace aorta
