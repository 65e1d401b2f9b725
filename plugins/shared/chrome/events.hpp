#pragma once

#include <functional>

#include "plugins/shared/chrome/cursor.hpp"

namespace aorta::chrome {

// Each is empty if it is absent, and borrows from the text that is being read.
struct Event {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view pid;
  std::string_view tid;
  std::string_view start;
  std::string_view duration;
  std::string_view arguments;  // an object

  bool is_span() const { return is_word(phase, "x"); }
  bool is_metadata() const { return is_word(phase, "m"); }

  // Calls `visit(key, value)` while that returns true.
  template <typename Visit>
  void each_argument(const Visit& visit) const {
    if (arguments.starts_with('{') && !Cursor(arguments.data()).members(visit))
      Cursor(arguments.data(), true).members(visit);
  }
  // `key` is in lower case.
  std::string_view argument(std::string_view key) const;
};

using EventHandler = std::function<void(const Event&)>;

// Offsets are into the text.
struct ScanOutcome {
  std::size_t events = 0;
  std::size_t unreadable = 0;
  std::size_t first_unreadable = 0;

  std::optional<std::size_t> list_end;
};

// Reads events, with commas between them, until the text or their list ends. The text needs its padding.
ScanOutcome scan_events(std::string_view text, const EventHandler& handle);

// The offsets of the first and the last event that follows another in the text; npos if there is none.
std::size_t first_event_start(std::string_view text);
std::size_t last_event_start(std::string_view text);

}  // namespace aorta::chrome
