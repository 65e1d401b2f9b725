#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aorta {

using Strings = std::vector<std::string>;

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

// All of them, if there are no more than `most`.
template <typename T>
std::span<const T> first_of(const std::vector<T>& items, std::size_t most) {
  return {items.data(), std::min(items.size(), most)};
}

// An empty one in place of none.
template <typename T>
const T& or_none(const std::optional<T>& maybe) {
  static const T none{};
  return maybe ? *maybe : none;
}

inline bool has_text(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
bool is_identifier(std::string_view text);

void append_unique(Strings& list, std::string item);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);

// Splits at any of `separators` and drops empty pieces.
Strings split(std::string_view text, std::string_view separators);

std::size_t count_lines(std::string_view text);

// The whole text must be the number. Neither depends on the locale.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

// Length of the well-formed UTF-8 sequence that opens `text`, or 0.
std::size_t utf8_sequence_length(std::string_view text);
// Replaces each ill-formed byte with U+FFFD.
std::string valid_utf8(std::string_view text);
std::size_t character_count(std::string_view text);
// At most `limit` characters; "..." stands for the middle if it had to go.
std::string abbreviate(std::string_view text, std::size_t limit);
// Breaks a line between words, and ends it. Further lines are indented.
std::string wrap_words(std::string_view text, std::size_t width, std::size_t indent);
std::size_t widest_line(std::string_view text);
// One line of valid UTF-8 that is safe to show on a terminal. Tabs and line ends become blanks, and other control or
// direction characters are spelt out, as in \x1b and \u202e.
std::string printable(std::string_view text);

// For display only: what a user would type into a POSIX shell to get these words.
std::string shell_words(const Strings& words);

// "a, b and c", "a, b and 7 more"
std::string list_words(const Strings& items, std::size_t most);
// "1 trial", "2 trials".
std::string count_of(std::size_t count, std::string_view noun);

std::size_t edit_distance(std::string_view left, std::string_view right);
// " Did you mean 'x'?" when a candidate is close to `word`, else nothing.
std::string did_you_mean(std::string_view word, const Strings& candidates);

}  // namespace aorta
