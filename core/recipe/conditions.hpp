#pragma once

#include "core/recipe/node.hpp"
#include "support/expression.hpp"

namespace aorta {

// One entry of `only_if` or `require`.
struct Condition {
  Expression expression;
  Node source;

  // Rejects one that uses any other name. `noun` says what they are names of.
  void allow_names(const Strings& names, std::string_view noun) const;
};

std::vector<Condition> read_conditions(const Node* list);

// A number if it reads as one, true and false as 1 and 0, and else the text.
Expression::Operand operand_of(const std::string& value);

}  // namespace aorta
