#include "plugins/shared/csv/fields.hpp"

namespace aorta::csv {
namespace {

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

// "1,234,567" without its separators; nothing if it is not grouped in threes by `separator`.
std::optional<std::string> ungrouped(std::string_view text, std::string_view separator) {
  const auto first = text.find(separator);
  if (first > 3 || text.starts_with('0')) return std::nullopt;
  std::string digits(text.substr(0, first));
  for (text.remove_prefix(first); text.starts_with(separator) && text.size() >= separator.size() + 3;
       text.remove_prefix(separator.size() + 3)) {
    digits += text.substr(separator.size(), 3);
  }
  // What may follow is a fraction of zeros.
  const bool is_whole =
      text.empty() || ((text[0] == '.' || text[0] == ',') && text.find_first_not_of('0', 1) == std::string_view::npos);
  return is_whole && first > 0 && digits.size() > first && all_digits(digits) ? std::optional(digits) : std::nullopt;
}

Integer exact_integer(std::string_view digits) {
  const auto value = all_digits(digits) ? parse_integer(digits) : std::nullopt;
  return value ? Integer{*value, Integer::Quality::exact} : Integer();
}

}  // namespace

std::string_view bare(std::string_view field) {
  field = trim(field);
  return field.size() >= 2 && field.front() == '"' && field.back() == '"' ? trim(field.substr(1, field.size() - 2))
                                                                          : field;
}

Integer parse_loose_integer(std::string_view field, char delimiter) {
  auto text = bare(field);
  if (text.starts_with('\'') || text.starts_with('+')) text.remove_prefix(1);
  if (all_digits(text) || text.size() > 64) return exact_integer(text);
  // A file split at semicolons is from a locale with a decimal comma.
  const char decimal_mark = delimiter == ';' ? ',' : '.';
  for (const std::string_view separator : {",", ".", "'", " ", "\xC2\xA0", "\xE2\x80\xAF"}) {
    const auto digits = ungrouped(text, separator);
    if (!digits) continue;
    if (separator[0] != decimal_mark || digits->size() > 6) return exact_integer(*digits);
    if (!text.ends_with("000")) return {};  // "1.234" is either a thousand and more, or no whole number
  }

  const auto exponent_at = text.find_first_of("eE");
  const auto mantissa = text.substr(0, exponent_at);
  const auto mark = mantissa.find_first_of(".,");
  const auto whole = mantissa.substr(0, mark);
  const auto fraction = mark != std::string_view::npos ? mantissa.substr(mark + 1) : std::string_view();
  const auto exponent =
      exponent_at != std::string_view::npos ? parse_integer(text.substr(exponent_at + 1)).value_or(-1) : 0;
  if (!all_digits(whole) || !std::ranges::all_of(fraction, is_digit) || exponent < 0) return {};
  if (exponent > std::ssize(fraction)) return {0, Integer::Quality::rounded};
  return exact_integer(std::string(whole).append(fraction.substr(0, static_cast<std::size_t>(exponent))));
}

}  // namespace aorta::csv
