#include "core/recipe/conditions.hpp"

#include <cmath>

namespace aorta {

void Condition::allow_names(const Strings& names, std::string_view noun) const {
  for (const auto& [name, key] : expression.references()) {
    if (contains(names, name) && key.empty()) continue;
    source.reject(text_of("there is no {} '{}'.{} There are: {}. Text goes in quotes.", noun, name,
                          did_you_mean(name, names), names.empty() ? "none" : abbreviate(join(names, ", "), 400)));
  }
}

std::vector<Condition> read_conditions(const Node* list) {
  std::vector<Condition> conditions;
  if (list == nullptr) return conditions;
  for (const auto& item : list->is_list() ? list->items() : list->one_or_more()) {
    const std::string text(trim(item.as_text()));
    try {
      conditions.push_back({Expression(text), item});
    } catch (const Error& error) {
      item.reject(error.what());
    }
  }
  return conditions;
}

Expression::Operand operand_of(const std::string& value) {
  if (const auto number = parse_number(value); number && std::isfinite(*number)) return *number;
  if (lower(value) == "true" || lower(value) == "false") return lower(value) == "true" ? 1.0 : 0.0;
  return value;
}

}  // namespace aorta
