#pragma once

#include "support/fields.hpp"

namespace aorta {

template <typename T>
std::string to_json(const T& value, JsonStyle style = JsonStyle::indented) {
  JsonWriter writer(style);
  write_value(writer, value);
  return writer.finish();
}

// Gives the next piece of a text, which stays valid until the next call; an empty one at the end.
using TextSource = std::function<std::string_view()>;

// Keys that a struct does not name are passed over. Each throws Error, naming the line, if the text is not JSON or a
// value is of the wrong kind.
void read_json(const TextSource& source, Slot root);
void read_json(std::string_view text, Slot root);
void read_json_file(const std::string& path, Slot root);

template <typename T = Value>
T parse_json(std::string_view text) {
  T value{};
  read_json(text, slot_of(value));
  return value;
}

template <typename T = Value>
T read_json_file(const std::string& path) {
  T value{};
  read_json_file(path, slot_of(value));
  return value;
}

bool try_read_json_file(const std::string& path, Slot root);

// Nothing if the file is missing or damaged.
template <typename T>
std::optional<T> try_read_json_file(const std::string& path) {
  T value{};
  return try_read_json_file(path, slot_of(value)) ? std::optional(std::move(value)) : std::nullopt;
}

// For code that walks any document, such as a search for differences.
template <typename T>
Value to_value(const T& value) {
  return parse_json(to_json(value, JsonStyle::bytes));
}

}  // namespace aorta
