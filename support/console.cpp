#include "support/console.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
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

std::optional<std::size_t> width_of(int stream) {
  winsize window{};
  const auto columns = parse_integer(environment_value("COLUMNS").value_or("")).value_or(0);
  if (::ioctl(stream, TIOCGWINSZ, &window) == 0 && window.ws_col > 10) return window.ws_col;
  if (columns > 10) return static_cast<std::size_t>(columns);
  return ::isatty(stream) != 0 ? std::optional<std::size_t>(80) : std::nullopt;
}

std::string wrapped(std::string_view line, std::optional<std::size_t> width, std::optional<std::size_t> indent = {}) {
  const auto text = printable(line);
  if (!width) return text + "\n";
  return wrap_words(text, *width, indent.value_or(std::min(text.find_first_not_of(' '), text.size()) + 2));
}

void show_labelled(std::string_view label, int colour, std::string_view message) {
  std::string text;
  for (const auto& line : split(text_of("{}: {}", label, message), "\n"))
    text += wrapped(line, width_of(STDERR_FILENO));
  if (stderr_is_terminal() && environment_value("NO_COLOR").value_or("").empty())
    text.replace(0, label.size() + 1, text_of("\x1b[1;{}m{}:\x1b[0m", colour, label));
  write_stderr(text);
}

}  // namespace

std::size_t screen_width() { return width_of(STDOUT_FILENO).value_or(80); }

std::string paragraph(std::string_view line, std::optional<std::size_t> indent) {
  constexpr std::size_t width_in_a_log = 120;
  return wrapped(line, width_of(STDOUT_FILENO).value_or(width_in_a_log), indent);
}

std::string quotation(std::string_view line) { return wrapped(line, width_of(STDOUT_FILENO)); }

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno != EPIPE && errno != EIO) fail_errno("write", "the standard output");
  reader_has_gone = true;
}

bool output_was_lost() { return reader_has_gone; }

void print_line(std::string_view text) { print(printable(text) + "\n"); }
bool stdout_is_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

bool outputs_are_joined() {
  struct stat out {};
  struct stat err {};
  return ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

bool stderr_is_terminal() {
  static const bool terminal = ::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb";
  return terminal;
}

void show_message(std::string_view line) { write_stderr(wrapped(line, width_of(STDERR_FILENO))); }
void show_error(std::string_view message) { show_labelled("error", 31, message); }

void show_warning(const std::string& message) {
  static std::set<std::string> shown;
  const auto lock = lock_console();
  if (shown.insert(message).second) show_labelled("warning", 33, message);
}

void show_status_line(std::string_view line) {
  const auto lock = lock_console();
  status_line() = abbreviate(printable(line), width_of(STDERR_FILENO).value_or(80) - 1);
  write_stderr(line.empty() ? "\r\x1b[K" : "");
}

}  // namespace aorta
