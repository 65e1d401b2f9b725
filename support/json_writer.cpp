#include "support/json_writer.hpp"

#include <charconv>
#include <cmath>
#include <utility>

#include "support/format.hpp"
#include "support/text.hpp"

namespace aorta {

JsonWriter::JsonWriter(JsonStyle style, Drain drain) : style_(style), drain_(std::move(drain)) { out_.reserve(4096); }

void JsonWriter::start_line() {
  if (style_ == JsonStyle::indented) out_.append(1, '\n').append(2 * depth_, ' ');
}

void JsonWriter::start_value() {
  constexpr std::size_t piece_bytes = 1U << 18U;
  if (out_.size() >= piece_bytes && drain_) {
    drain_(out_);
    out_.clear();
  }
  if (std::exchange(follows_key_, false) || depth_ == 0) return;
  if (!std::exchange(is_first_, false)) out_ += ',';
  start_line();
}

void JsonWriter::open(char bracket) {
  start_value();
  out_ += bracket;
  ++depth_;
  is_first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!std::exchange(is_first_, false)) start_line();
  out_ += bracket;
}

void JsonWriter::key(std::string_view name) {
  text(name);
  out_ += style_ == JsonStyle::indented ? ": " : ":";
  follows_key_ = true;
}

void JsonWriter::text(std::string_view text) {
  start_value();
  out_ += '"';
  while (!text.empty()) {
    const auto* special = std::find_if(
        text.begin(), text.end(), [](char c) { return static_cast<signed char>(c) < 0x20 || c == '"' || c == '\\'; });
    out_.append(text.begin(), special);
    text.remove_prefix(static_cast<std::size_t>(special - text.begin()));
    if (!text.empty()) text.remove_prefix(write_special(text));
  }
  out_ += '"';
}

std::size_t JsonWriter::write_special(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte >= 0x80) {
    const auto length = style_ == JsonStyle::bytes ? 1 : utf8_sequence_length(text);
    out_ += length > 0 ? text.substr(0, length) : "\xEF\xBF\xBD";
    return std::max<std::size_t>(length, 1);
  }
  if (byte == '\n') {
    out_ += "\\n";
  } else if (byte < 0x20) {
    out_ += text_of("\\u{:04x}", byte);
  } else {
    out_.append(1, '\\').append(1, text[0]);
  }
  return 1;
}

void JsonWriter::write_number(const Value& value) {
  std::array<char, 32> digits{};
  char* const last = digits.data() + digits.size();
  const auto written = value.is_integer() ? std::to_chars(digits.data(), last, value.integer())
                                          : std::to_chars(digits.data(), last, value.number());
  const std::string_view text(digits.data(), static_cast<std::size_t>(written.ptr - digits.data()));
  out_ += text;
  if (!value.is_integer() && std::ranges::none_of(text, [](char c) { return c == '.' || c == 'e'; })) out_ += ".0";
}

void JsonWriter::value(const Value& value) {
  if (value.is_text()) {
    text(value.text());
  } else if (value.is_array()) {
    open('[');
    for (const auto& item : value.items()) this->value(item);
    close(']');
  } else if (value.is_object()) {
    open('{');
    for (const auto& [name, member] : value.members()) {
      key(name);
      this->value(member);
    }
    close('}');
  } else if (value.is_number() && std::isfinite(value.number())) {
    start_value();
    write_number(value);
  } else {
    start_value();
    out_ += value.is_boolean() ? (value.boolean() ? "true" : "false") : "null";
  }
}

std::string JsonWriter::finish() {
  if (drain_) drain_(std::exchange(out_, {}));
  return std::move(out_);
}

}  // namespace aorta
