#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace aorta::chrome {

// Text that a cursor reads is followed by this many zero bytes, and holds none itself.
inline constexpr std::size_t padding = 32;

// Whether `text` is `word`, which is in lower case, in any letter case.
[[gnu::always_inline]] inline bool is_word(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
#pragma GCC unroll 16
  for (std::size_t at = 0; at < word.size(); ++at) {
    if ((text[at] | ' ') != (word[at] | ' ')) return false;
  }
  return true;
}

// Walks over JSON without building anything. Values stay text, and those that nobody wants are only skipped.
class Cursor {
 public:
  // PyTorch writes names into its traces unescaped. A lenient cursor ends a string only at a quote that the JSON could
  // go on from.
  explicit Cursor(const char* at, bool is_lenient = false) : at_(at), is_lenient_(is_lenient) {}

  const char* position() const { return at_; }

  [[gnu::always_inline]] char peek() {
    while (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t') ++at_;
    return *at_;
  }

  [[gnu::always_inline]] bool take(char wanted) { return peek() == wanted && (++at_, true); }

  // A string without its quotes and still escaped, or any other value as it stands.
  [[gnu::always_inline]] bool value(std::string_view& text) {
    const char first = peek();
    if (first == '"') return is_lenient_ ? lenient_string(text) : string(text);
    const char* start = at_;
    if (first == '{' || first == '[') {
      if (!(first == '{' && skip_flat_object()) && !skip_nested()) return false;
    } else {
      at_ = find_any<',', '}', ']', ' ', '\n', '\r', '\t', '"', '\0'>(at_);
    }
    text = {start, static_cast<std::size_t>(at_ - start)};
    return at_ != start;
  }

  // Calls `visit(key, value)` for each member of an object, while that returns true. False if it is malformed.
  template <typename Visit>
  [[gnu::always_inline]] bool members(const Visit& visit) {
    if (!take('{')) return false;
    while (!take('}')) {
      std::string_view key;
      std::string_view text;
      if (peek() != '"' || !string(key) || !take(':') || !value(text)) return false;
      if (!visit(key, text)) return true;
      if (!take(',')) return take('}');
    }
    return true;
  }

 private:
  template <char... Wanted>
  [[gnu::always_inline]] static unsigned mask_of(const char* at) {
#if defined(__SSE2__)
    const auto bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    return static_cast<unsigned>(_mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(Wanted)) | ...)));
#else
    unsigned mask = 0;
    for (unsigned index = 0; index < 16; ++index) mask |= ((at[index] == Wanted) || ...) ? 1U << index : 0;
    return mask;
#endif
  }

  template <char... Wanted>
  [[gnu::always_inline]] static const char* find_any(const char* at) {
    for (;; at += 16) {
      if (const auto mask = mask_of<Wanted...>(at); mask != 0) return at + std::countr_zero(mask);
    }
  }

  [[gnu::always_inline]] bool string(std::string_view& text) {
    const char* start = at_ + 1;
    const char* end = find_any<'"', '\\', '\0'>(start);
    while (*end == '\\' && end[1] != '\0') end = find_any<'"', '\\', '\0'>(end + 2);
    if (*end != '"') return false;
    text = {start, static_cast<std::size_t>(end - start)};
    at_ = end + 1;
    return true;
  }

  // Most objects end at their first brace, which the number of quotes before it confirms.
  bool skip_flat_object() {
    unsigned quotes = 0;
    for (const char* at = at_ + 1;; at += 16) {
      const auto stops = mask_of<'{', '}', '\\', '\0'>(at);
      quotes ^= mask_of<'"'>(at) & (stops - 1) & ~stops;
      if (stops == 0) continue;
      const char* stop = at + std::countr_zero(stops);
      if (*stop != '}' || __builtin_parity(quotes) != 0) return false;
      at_ = stop + 1;
      return true;
    }
  }

  bool skip_nested();
  bool lenient_string(std::string_view& text);

  const char* at_;
  bool is_lenient_;
};

// What a string's escapes stand for. A backslash that begins none stays.
std::string unescape(std::string_view text);
// A whole number that is not negative.
std::optional<std::uint64_t> parse_count(std::string_view text);
// Microseconds as whole nanoseconds, exact in every digit.
std::optional<std::int64_t> parse_microseconds(std::string_view text);

}  // namespace aorta::chrome
