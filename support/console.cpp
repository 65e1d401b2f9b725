#include "support/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <set>

#include "support/process.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

std::string& status_line() {
  static std::string line;
  return line;
}

// Trials that run side by side each have a thread.
std::unique_lock<std::recursive_mutex> lock_console() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

bool reader_has_gone = false;

void write_stderr(std::string_view text) {
  const auto lock = lock_console();
  const std::string whole = text_of("{}{}{}", status_line().empty() ? "" : "\r\x1b[K", text, status_line());
  (void)std::fwrite(whole.data(), 1, whole.size(), stderr);
}

void show_labelled(std::string_view label, int colour, std::string_view message) {
  const bool coloured = stderr_is_terminal() && environment_value("NO_COLOR").value_or("").empty();
  Strings lines;
  for (const auto& line : split(message, "\n")) lines.push_back(printable(line));
  const auto prefix = coloured ? text_of("\x1b[1;{}m{}:\x1b[0m", colour, label) : text_of("{}:", label);
  write_stderr(text_of("{} {}\n", prefix, join(lines, "\n")));
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno != EPIPE && errno != EIO) fail_errno("write", "the standard output");
  reader_has_gone = true;
}

bool output_was_lost() { return reader_has_gone; }

void print_line(std::string_view text) { print(printable(text) + "\n"); }
bool stdout_is_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

bool stderr_is_terminal() {
  static const bool terminal = ::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb";
  return terminal;
}

void show_message(std::string_view line) { write_stderr(printable(line) + "\n"); }
void show_error(std::string_view message) { show_labelled("error", 31, message); }

void show_warning(const std::string& message) {
  static std::set<std::string> shown;
  const auto lock = lock_console();
  if (shown.insert(message).second) show_labelled("warning", 33, message);
}

void show_status_line(std::string_view line) {
  const auto lock = lock_console();
  winsize window{};
  const bool sized = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 10;
  status_line() = abbreviate(printable(line), sized ? window.ws_col - 1U : 79U);
  write_stderr(line.empty() ? "\r\x1b[K" : "");
}

}  // namespace aorta
