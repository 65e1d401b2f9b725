#include "plugins/shared/chrome/cursor.hpp"

#include <rapidjson/reader.h>

#include <charconv>
#include <cmath>

#include "support/text.hpp"

namespace aorta::chrome {
namespace {

struct TextHandler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TextHandler> {
  std::string text;

  // NOLINTNEXTLINE(readability-identifier-naming): RapidJSON calls it by this name.
  bool String(const char* bytes, rapidjson::SizeType size, bool /*copy*/) {
    text.assign(bytes, size);
    return true;
  }
};

}  // namespace

bool Cursor::skip_nested() {
  constexpr std::size_t block = 16;
  for (std::ptrdiff_t depth = 0;;) {
    const char* start = at_;
    // Lists of shapes are dense with brackets, so all those of a block are counted from one look at it.
    const auto stops = mask_of<'"', '\0'>(start);
    const auto opening = mask_of<'{', '['>(start);
    const auto before_the_first_stop = (stops - 1) & ~stops;
    auto brackets = (opening | mask_of<'}', ']'>(start)) & before_the_first_stop;
    for (; brackets != 0; brackets &= brackets - 1) {
      const auto at = std::countr_zero(brackets);
      const bool opens = (opening >> at & 1U) != 0;
      depth += opens ? 1 : -1;
      if (depth > 0) continue;
      at_ = start + at + 1;
      return true;
    }
    at_ = start + (stops != 0 ? static_cast<std::size_t>(std::countr_zero(stops)) : block);
    if (stops == 0) continue;
    if (*at_ == '\0') return false;
    // A lenient cursor takes a value's brackets to be balanced, and its quotes not.
    if (is_lenient_) {
      ++at_;
      continue;
    }
    std::string_view text;
    const char next = string(text) ? peek() : '\0';
    if (next != ',' && next != ':' && next != '}' && next != ']') return false;
  }
}

bool Cursor::lenient_string(std::string_view& text) {
  const char* start = at_ + 1;
  for (const char* end = find_any<'"', '\0'>(start); *end != '\0'; end = find_any<'"', '\0'>(end + 1)) {
    Cursor rest(end + 1);
    std::string_view key;
    const bool ends_object =
        rest.take('}') && (rest.take(']') || (rest.take(',') && rest.peek() == '{') || rest.peek() == '\0');
    rest = Cursor(end + 1);
    if (!ends_object && !(rest.take(',') && rest.peek() == '"' && rest.string(key) && rest.take(':'))) continue;
    text = {start, static_cast<std::size_t>(end - start)};
    at_ = end + 1;
    return true;
  }
  return false;
}

std::string unescape(std::string_view text) {
  if (!contains(text, '\\')) return std::string(text);
  const auto quoted = "\"" + std::string(text) + "\"";
  rapidjson::StringStream stream(quoted.c_str());
  TextHandler handler;
  return rapidjson::Reader().Parse(stream, handler).IsError() ? std::string(text) : handler.text;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(count) : std::nullopt;
}

std::optional<std::int64_t> parse_microseconds(std::string_view text) {
  constexpr std::uint64_t most_microseconds = INT64_MAX / 2000;
  std::uint64_t ns = 0;
  std::size_t at = 0;
  for (; at < text.size() && at < 17 && is_digit(text[at]); ++at) ns = 10 * ns + static_cast<unsigned>(text[at] - '0');
  const bool is_plain = at > 0 && ns <= most_microseconds;
  ns *= 1000;
  if (at < text.size() && text[at] == '.') {
    ++at;
    for (unsigned scale = 1000; at < text.size() && is_digit(text[at]); scale /= 10, ++at) {
      const auto digit = static_cast<unsigned>(text[at] - '0');
      ns += scale == 1 ? digit / 5 : digit * (scale / 10);
    }
  }
  if (is_plain && at == text.size()) return static_cast<std::int64_t>(ns);
  const auto number = parse_number(text).value_or(NAN);
  return std::abs(number) <= static_cast<double>(most_microseconds)
             ? std::optional<std::int64_t>(std::llroundl(number * 1000.0L))
             : std::nullopt;
}

}  // namespace aorta::chrome
