#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "support/error.hpp"

namespace aorta {

class DivisionByZero : public Error {
 public:
  DivisionByZero() : Error("division by zero") {}
};

// A small, safe subset of Python's expressions: arithmetic, comparisons, `and or not`, `a if c else b`, and the
// calls float, int, len, math.isnan and math.isinf. It has no loops and no way to reach the host.
class Expression {
 public:
  static constexpr std::size_t max_length = 256;

  using Operand = std::variant<double, std::string>;  // true and false are 1 and 0
  // `name`, or `name['key']` when key is not empty.
  struct Reference {
    std::string name;
    std::string key;
  };
  using Lookup = std::function<Operand(const Reference&)>;
  using Evaluator = std::function<Operand(const Lookup&)>;

  // Throws Error, saying what is wrong and where.
  explicit Expression(std::string text);

  const std::string& text() const { return text_; }
  const std::vector<Reference>& references() const { return references_; }

  // Both throw Error where Python would raise: float('x'), 1 / 0, 'a' < 1.
  Operand evaluate(const Lookup& lookup) const { return evaluator_(lookup); }
  bool holds(const Lookup& lookup) const;

 private:
  std::string text_;
  std::vector<Reference> references_;
  Evaluator evaluator_;
};

}  // namespace aorta
