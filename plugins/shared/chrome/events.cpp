#include "plugins/shared/chrome/events.hpp"

namespace aorta::chrome {
namespace {

constexpr auto npos = std::string_view::npos;

[[gnu::always_inline]] inline bool parse_event(Cursor& cursor, Event& event) {
  event = {};
  return cursor.members([&](std::string_view key, std::string_view value) __attribute__((always_inline)) {
    if (key.size() == 2) {
      if (is_word(key, "ph")) event.phase = value;
      if (is_word(key, "ts")) event.start = value;
    } else if (key.size() == 3) {
      if (is_word(key, "cat")) event.category = value;
      if (is_word(key, "pid")) event.pid = value;
      if (is_word(key, "tid")) event.tid = value;
      if (is_word(key, "dur")) event.duration = value;
    } else {
      if (is_word(key, "name")) event.name = value;
      if (is_word(key, "args")) event.arguments = value;
    }
    return true;
  });
}

[[gnu::cold]] bool parse_slowly(Cursor& cursor, Event& event) { return parse_event(cursor, event); }

bool is_event_start(std::string_view text, std::size_t at) {
  const auto before = text.find_last_not_of(" \n\r\t,", at - 1);
  Cursor cursor(text.data() + at);
  Event event;
  return at > 0 && before != npos && text[before] == '}' && parse_slowly(cursor, event) && !event.phase.empty();
}

// Within its own text, so that a flaw cannot swallow the events after it.
std::optional<std::size_t> read_leniently(std::string_view own_text, const EventHandler& handle) {
  const auto padded = std::string(own_text) + std::string(padding, '\0');
  Cursor cursor(padded.data(), true);
  Event event;
  // Only names are written unescaped, so a quote elsewhere is damage.
  if (!parse_slowly(cursor, event) || event.phase.size() != 1 || event.category.find('"') != npos) return std::nullopt;
  handle(event);
  return cursor.position() - padded.data();
}

}  // namespace

std::string_view Event::argument(std::string_view key) const {
  std::string_view found;
  each_argument([&](std::string_view each, std::string_view value) {
    if (is_word(each, key)) found = value;
    return found.empty();
  });
  return found;
}

std::size_t first_event_start(std::string_view text) {
  auto at = text.find('{', 1);
  while (at != npos && !is_event_start(text, at)) at = text.find('{', at + 1);
  return at;
}

std::size_t last_event_start(std::string_view text) {
  auto at = text.rfind('{');
  while (at != npos && at > 0 && !is_event_start(text, at)) at = text.rfind('{', at - 1);
  return at > 0 ? at : npos;
}

ScanOutcome scan_events(std::string_view text, const EventHandler& handle) {
  ScanOutcome outcome;
  Cursor cursor(text.data());
  std::size_t next_sound = 0;
  for (Event event;;) {
    while (cursor.take(',')) continue;
    const auto start = static_cast<std::size_t>(cursor.position() - text.data());
    if (cursor.peek() == ']') outcome.list_end = start;
    if (outcome.list_end || cursor.peek() == '\0') return outcome;
    ++outcome.events;
    if (parse_event(cursor, event)) {
      handle(event);
      continue;
    }
    if (next_sound <= start) next_sound = start + std::min(first_event_start(text.substr(start)), text.size() - start);
    constexpr std::size_t longest_flawed_event = 1U << 16U;
    const auto length = read_leniently(text.substr(start, std::min(next_sound - start, longest_flawed_event)), handle);
    cursor = Cursor(text.data() + (length ? start + *length : next_sound));
    if (length) continue;

    if (outcome.unreadable++ == 0) outcome.first_unreadable = start;
  }
}

}  // namespace aorta::chrome
