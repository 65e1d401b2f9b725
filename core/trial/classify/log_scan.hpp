#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/model/ending.hpp"
#include "support/files.hpp"
#include "support/regex.hpp"

namespace aorta {

struct Logs {
  int stdout_fd = -1;
  int stderr_fd = -1;
  std::string suffix{};  // of both files' names, after "stdout" and "stderr"
  LogSizes ends{};       // what follows is not read

  std::uint64_t stdout_size() const;
  std::uint64_t stderr_size() const;
};

// Without a last line that is still being written. A progress bar starts its lines with CR, and is written whole.
Logs whole_lines_of(Logs logs);

// Detectors read it back through this descriptor, so it does not matter what the command does to the name.
UniqueFd create_log(const std::string& path);

struct LogLine {
  std::string file;
  std::uint64_t number;
  std::string text;  // around the match, if the line is long
};

// One regular expression to look for.
struct LogSearch {
  using Locate = std::function<LogLine()>;

  const Regex* regex;
  // Returns whether to look for further matches.
  std::function<bool(const Regex::Match&, const Locate&)> on_match;
  // Set if the search was abandoned for needing too much work.
  std::string problem{};
};

// A search that puts its first match in `line`.
LogSearch search_for_first(const Regex& regex, std::optional<LogLine>& line);

// A match may span up to this much text.
inline constexpr std::size_t longest_log_match = 32768;

// The last line of stderr that is neither blank nor chatter, if there is one near its end.
std::string last_error_line(const Logs& logs, const std::vector<Regex>& chatter);

// Searches stdout, a newline, then stderr as one text of any size, in constant memory. Matches on a line of
// stderr that a `chatter` pattern recognises are passed over.
void scan_logs(const Logs& logs, std::vector<LogSearch>& searches, const std::vector<Regex>& chatter);
bool is_in_logs(const Regex& regex, const Logs& logs, const std::vector<Regex>& chatter);

}  // namespace aorta
