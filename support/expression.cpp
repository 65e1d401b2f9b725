#include "support/expression.hpp"

#include <charconv>
#include <cmath>

#include "support/error.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

using Operand = Expression::Operand;
using Evaluator = Expression::Evaluator;
using Lookup = Expression::Lookup;

bool is_true(const Operand& value) {
  const auto* number = std::get_if<double>(&value);
  return number != nullptr ? *number != 0 : !std::get<std::string>(value).empty();
}

double as_number(const Operand& value) {
  if (const auto* text = std::get_if<std::string>(&value)) fail("'{}' is text; wrap it in float() or int()", *text);
  return std::get<double>(value);
}

Operand apply_arithmetic(std::string_view op, const Operand& left, const Operand& right) {
  if (op == "+" && left.index() == 1 && right.index() == 1) {
    return std::get<std::string>(left) + std::get<std::string>(right);
  }
  const double a = as_number(left);
  const double b = as_number(right);
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (b == 0) throw DivisionByZero();
  if (op == "/") return a / b;
  // Python's remainder takes the sign of the divisor.
  double remainder = std::fmod(a, b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
  return op == "%" ? remainder : std::round((a - remainder) / b);
}

bool apply_comparison(std::string_view op, const Operand& left, const Operand& right) {
  if (op == "==") return left == right;
  if (op == "!=") return left != right;
  if (left.index() != right.index()) fail("text cannot be ordered against a number; wrap it in float() or int()");
  if (op == "<") return left < right;
  if (op == "<=") return left <= right;
  return op == ">" ? left > right : left >= right;
}

std::optional<double> parse_hexadecimal(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return static_cast<double>(value);
}

Operand read_in_base_16(const Operand& argument) {
  const auto* text = std::get_if<std::string>(&argument);
  if (const auto value = text != nullptr ? parse_hexadecimal(trim(*text)) : std::nullopt) return *value;
  fail("int(text, 16) needs hexadecimal digits");
}

Operand apply_function(std::string_view name, const Operand& argument) {
  const auto* text = std::get_if<std::string>(&argument);
  if (name == "len") {
    if (text == nullptr) fail("len() needs text");
    return static_cast<double>(character_count(*text));
  }
  if (text != nullptr && name == "float") {
    if (const auto number = parse_number(trim(*text))) return *number;
    fail("'{}' is not a number", *text);
  }
  if (text != nullptr && name == "int") {
    if (const auto number = parse_integer(trim(*text))) return static_cast<double>(*number);
    fail("'{}' is not a whole number", *text);
  }
  const double value = as_number(argument);
  if (name == "math.isnan") return std::isnan(value) ? 1.0 : 0.0;
  if (name == "math.isinf") return std::isinf(value) ? 1.0 : 0.0;
  if (name == "int" && !std::isfinite(value)) fail("{} is not a whole number", value);
  return name == "int" ? std::trunc(value) : value;
}

Evaluator constant(Operand value) {
  return [value = std::move(value)](const Lookup&) { return value; };
}

// Recursive descent, one method per level of Python's precedence. The length limit bounds the depth.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, std::vector<Expression::Reference>& references)
      : text_(text), references_(references) {}

  Evaluator parse() {
    auto whole = conditional();
    if (!rest().empty()) reject("an operator");
    return whole;
  }

 private:
  std::string_view rest() {
    while (at_ < text_.size() && contains(std::string_view(" \t\r\n"), text_[at_])) ++at_;
    return text_.substr(at_);
  }

  [[noreturn]] void reject(std::string_view expected) {
    if (rest().empty()) fail("expected {} at the end of \"{}\"", expected, text_);
    fail(
        "expected {} at \"{}\". A condition may use and, or, not, comparisons, + - * / // %, 'a if c else b', "
        "float, int, len, math.isnan and math.isinf.",
        expected, rest());
  }

  bool accept(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    const auto after = at_ + token.size();
    if (is_letter(token[0]) && after < text_.size() && is_word_character(text_[after])) return false;
    at_ = after;
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject(text_of("'{}'", token));
  }

  std::string_view accept_any(std::initializer_list<std::string_view> tokens) {
    for (const auto token : tokens) {
      if (accept(token)) return token;
    }
    return {};
  }

  Evaluator conditional() {
    auto value = logical("or");
    if (!accept("if")) return value;
    const auto condition = logical("or");
    expect("else");
    return [value, condition, otherwise = conditional()](const Lookup& lookup) {
      return is_true(condition(lookup)) ? value(lookup) : otherwise(lookup);
    };
  }

  Evaluator logical(std::string_view op) {
    const bool is_or = op == "or";
    auto left = is_or ? logical("and") : negation();
    if (!accept(op)) return left;
    return [left, right = logical(op), is_or](const Lookup& lookup) {
      auto value = left(lookup);
      return is_true(value) == is_or ? value : right(lookup);
    };
  }

  Evaluator negation() {
    if (!accept("not")) return comparison();
    return [inner = negation()](const Lookup& lookup) -> Operand { return is_true(inner(lookup)) ? 0.0 : 1.0; };
  }

  Evaluator comparison() {
    auto first = arithmetic(true);
    std::vector<std::pair<std::string_view, Evaluator>> chain;
    for (std::string_view op; !(op = accept_any({"==", "!=", "<=", ">=", "<", ">"})).empty();) {
      chain.emplace_back(op, arithmetic(true));
    }
    if (chain.empty()) return first;
    return [first, chain](const Lookup& lookup) -> Operand {
      auto left = first(lookup);
      for (const auto& [op, next] : chain) {
        auto right = next(lookup);
        if (!apply_comparison(op, left, right)) return 0.0;
        left = std::move(right);
      }
      return 1.0;
    };
  }

  Evaluator arithmetic(bool is_sum) {
    const auto operand = [&] { return is_sum ? arithmetic(false) : signed_atom(); };
    auto left = operand();
    for (std::string_view op; !(op = is_sum ? accept_any({"+", "-"}) : accept_any({"*", "//", "/", "%"})).empty();) {
      left = [op, left, right = operand()](const Lookup& lookup) {
        return apply_arithmetic(op, left(lookup), right(lookup));
      };
    }
    return left;
  }

  Evaluator signed_atom() {
    const auto sign = accept_any({"-", "+"});
    if (sign.empty()) return atom();
    return [factor = sign == "-" ? -1.0 : 1.0, inner = signed_atom()](const Lookup& lookup) -> Operand {
      return factor * as_number(inner(lookup));
    };
  }

  Evaluator atom() {
    if (accept("(")) return until_closing_bracket();
    if (accept("True")) return constant(1.0);
    if (accept("False")) return constant(0.0);
    const char next = rest().empty() ? '\0' : rest()[0];
    if (next == '\'' || next == '"') return constant(quoted_text());
    if (is_digit(next) || next == '.') return constant(number());
    if (!is_word_character(next)) reject("a value");
    auto name = word();
    return accept("(") ? call(name) : reference(std::move(name));
  }

  Evaluator until_closing_bracket() {
    auto inner = conditional();
    expect(")");
    return inner;
  }

  Evaluator call(const std::string& name) {
    const Strings functions{"float", "int", "len", "math.isnan", "math.isinf"};
    if (!contains(functions, name)) fail("'{}' cannot be called; the functions are {}", name, join(functions, ", "));
    const auto argument = conditional();
    const bool has_base = name == "int" && accept(",");
    if (has_base) expect("16");
    expect(")");
    return [name, argument, has_base](const Lookup& lookup) {
      return has_base ? read_in_base_16(argument(lookup)) : apply_function(name, argument(lookup));
    };
  }

  Evaluator reference(std::string name) {
    Expression::Reference target{std::move(name), {}};
    if (accept("[")) {
      target.key = quoted_text();
      expect("]");
    }
    references_.push_back(target);
    return [target](const Lookup& lookup) { return lookup(target); };
  }

  std::string word() {
    const auto start = at_;
    while (at_ < text_.size() && (is_word_character(text_[at_]) || text_[at_] == '.')) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  double number() {
    const auto start = at_;
    auto digits = word();
    if (const auto value = lower(digits).starts_with("0x") ? parse_hexadecimal(digits) : std::nullopt) return *value;
    if (lower(digits).ends_with('e') && at_ < text_.size() && (text_[at_] == '-' || text_[at_] == '+')) {
      digits += text_[at_++];
      digits += word();
    }
    if (const auto value = parse_number(replace_all(digits, "_", ""))) return *value;
    at_ = start;
    reject("a number");
  }

  std::string quoted_text() {
    const auto quote = accept_any({"'", "\""});
    if (quote.empty()) reject("quoted text");
    std::string value;
    for (; at_ < text_.size() && text_[at_] != quote[0]; ++at_) {
      const bool escaped = text_[at_] == '\\' && at_ + 1 < text_.size();
      const char c = text_[at_ += escaped ? 1 : 0];
      value += escaped && c == 'n' ? '\n' : (escaped && c == 't' ? '\t' : c);
    }
    expect(quote);
    return value;
  }

  std::string_view text_;
  std::vector<Expression::Reference>& references_;
  std::size_t at_ = 0;
};

}  // namespace

Expression::Expression(std::string text) : text_(std::move(text)) {
  if (text_.size() > max_length)
    fail("an expression may have at most {} characters; this has {}", max_length, text_.size());
  evaluator_ = ExpressionParser(text_, references_).parse();
}

bool Expression::holds(const Lookup& lookup) const { return is_true(evaluate(lookup)); }

}  // namespace aorta
