#include "support/text.hpp"

#include <charconv>
#include <numeric>

#include "support/format.hpp"

namespace aorta {
namespace {

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

std::size_t offset_of_character(std::string_view text, std::size_t index) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (!is_continuation_byte(text[offset]) && index-- == 0) return offset;
  }
  return text.size();
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::all_of(text.begin(), text.end(), is_word_character);
}

void append_unique(Strings& list, std::string item) {
  if (!contains(list, item)) list.push_back(std::move(item));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (std::size_t i = 0; i < parts.size(); ++i) result.append(i > 0 ? separator : "").append(parts[i]);
  return result;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::size_t count_lines(std::string_view text) {
  // Runs of a fixed length with a narrow counter, which compilers turn into vector code at -O2.
  constexpr std::size_t run = 128;
  std::size_t count = 0;
  for (; text.size() >= run; text.remove_prefix(run)) {
    std::uint8_t in_run = 0;
    for (std::size_t at = 0; at < run; ++at) in_run += text[at] == '\n' ? 1 : 0;
    count += in_run;
  }
  return count + static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }
std::optional<double> parse_number(std::string_view text) { return parse_whole<double>(text); }

std::size_t utf8_sequence_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  if (text.size() < length || !std::all_of(text.begin() + 1, text.begin() + length, is_continuation_byte)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool not_a_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || not_a_character ? 0 : length;
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto length = utf8_sequence_length(text);
    result.append(length > 0 ? text.substr(0, length) : "\xEF\xBF\xBD");
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::size_t character_count(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), is_continuation_byte));
}

std::string abbreviate(std::string_view text, std::size_t limit) {
  const auto count = character_count(text);
  if (count <= limit || limit < 5) return std::string(text);
  const auto tail = (limit - 3) / 3;
  return std::string(text.substr(0, offset_of_character(text, limit - 3 - tail)))
      .append("...")
      .append(text.substr(offset_of_character(text, count - tail)));
}

namespace {

std::uint32_t code_point_of(std::string_view sequence) {
  const std::uint32_t lead = static_cast<unsigned char>(sequence.front());
  auto code = sequence.size() == 1 ? lead : lead & (0xFFU >> (sequence.size() + 1));
  for (const char byte : sequence.substr(1)) code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

// Controls, the marks that set the direction of text, and Unicode's own line ends.
bool is_unseen(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x61C || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  const auto valid = valid_utf8(text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto length = std::max<std::size_t>(1, utf8_sequence_length(rest));
    const auto code = code_point_of(rest.substr(0, length));
    if (code == '\t' || code == '\n' || code == '\r') {
      result += ' ';
    } else if (is_unseen(code)) {
      result += code < 0x80 ? text_of("\\x{:02x}", code) : text_of("\\u{:04x}", code);
    } else {
      result += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  return result;
}

std::string wrap_words(std::string_view text, std::size_t width, std::size_t indent) {
  std::string lines;
  std::size_t column = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto start = std::min(text.find_first_not_of(' ', at), text.size());
    const auto end = std::min(text.find(' ', start), text.size());
    const auto word = text.substr(start, end - start);
    const bool breaks = column > indent && column + start - at + character_count(word) > width;
    lines += breaks ? "\n" + std::string(indent, ' ') : std::string(start - at, ' ');
    lines += word;
    column = (breaks ? indent : column + start - at) + character_count(word);
    at = end;
  }
  return lines + "\n";
}

std::size_t widest_line(std::string_view text) {
  std::size_t widest = 0;
  for (const auto& line : split(text, "\n")) widest = std::max(widest, character_count(line));
  return widest;
}

namespace {

// Only $'...' can keep a line break, or a byte that is no text, on one line that is safe to show.
std::string quote_with_escapes(std::string_view word) {
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  std::string beyond_ascii(word);
  std::ranges::replace_if(beyond_ascii, is_ascii, ' ');
  const bool is_text = printable(beyond_ascii) == beyond_ascii;
  std::string quoted = "$'";
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n' || c == '\t') {
      quoted += c == '\n' ? "\\n" : "\\t";
    } else if (byte < 0x20 || byte == 0x7F || (byte > 0x7F && !is_text)) {
      quoted += text_of("\\{:03o}", byte);
    } else {
      quoted += text_of("{}{}", c == '\\' || c == '\'' ? "\\" : "", c);
    }
  }
  return quoted + "'";
}

}  // namespace

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) {
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](char c) {
      return is_word_character(c) || contains(std::string_view("-+=/.,:%@"), c);
    });
    if (printable(word) != word) {
      quoted.push_back(quote_with_escapes(word));
    } else {
      quoted.push_back(plain ? word : text_of("'{}'", replace_all(word, "'", "'\\''")));
    }
  }
  return join(quoted, " ");
}

std::string list_words(const Strings& items, std::size_t most) {
  const auto first = first_of(items, most);
  Strings shown(first.begin(), first.end());
  if (items.size() > most) shown.push_back(text_of("{} more", items.size() - most));
  if (shown.size() < 2) return join(shown, "");
  return text_of("{} and {}", join({shown.begin(), shown.end() - 1}, ", "), shown.back());
}

std::string count_of(std::size_t count, std::string_view noun) {
  const bool takes_es = noun.ends_with('s') || noun.ends_with("ch");
  return text_of("{} {}{}", count, noun, count == 1 ? "" : (takes_es ? "es" : "s"));
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const auto best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == right[j - 1] ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

std::string did_you_mean(std::string_view word, const Strings& candidates) {
  const auto wanted = lower(word.substr(0, 200));
  const std::string* best = nullptr;
  std::size_t best_distance = std::max<std::size_t>(2, wanted.size() / 3) + 1;
  for (const auto& candidate : candidates) {
    const auto name = lower(candidate);
    auto distance = edit_distance(wanted, name);
    if (wanted.size() >= 4 && has_text(name, wanted)) distance = std::min<std::size_t>(distance, 2);
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best != nullptr ? text_of(" Did you mean '{}'?", *best) : "";
}

}  // namespace aorta
