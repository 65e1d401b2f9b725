#pragma once

#include <functional>

#include "support/value.hpp"

namespace aorta {

enum class JsonStyle {
  indented,  // two spaces; ill-formed UTF-8 becomes U+FFFD
  compact,   // one line; likewise
  outline,   // compact, and with no more of a LongList than it holds in memory
  bytes,     // one line; strings keep their bytes, for arguments and paths sent between our own processes
};

// Writes JSON piece by piece. A number that is not finite is written as null.
class JsonWriter {
 public:
  using Drain = std::function<void(std::string_view)>;

  // With a `drain` the text is handed over as it grows, and is never held whole.
  explicit JsonWriter(JsonStyle style, Drain drain = {});

  JsonStyle style() const { return style_; }
  void open(char bracket);
  void close(char bracket);
  void key(std::string_view name);
  void text(std::string_view text);
  void value(const Value& value);
  // All that no drain has taken.
  std::string finish();

 private:
  void start_value();
  void start_line();
  void write_number(const Value& value);
  std::size_t write_special(std::string_view text);

  JsonStyle style_;
  Drain drain_;
  std::string out_;
  std::size_t depth_ = 0;
  bool is_first_ = true;
  bool follows_key_ = false;
};

}  // namespace aorta
