#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

// Results go to stdout. Progress and warnings go to stderr.
namespace aorta {

// The command line is wrong, as opposed to the files that it names.
class UsageError : public Error {
 public:
  using Error::Error;
};

enum ExitStatus : int { exit_ok = 0, exit_error = 1, exit_usage = 2, exit_trial_failed = 3, exit_gate_tripped = 4 };

// Throws if the text cannot be written, unless that is because the reader has gone: a sweep then has work to finish.
void print(std::string_view text);
bool output_was_lost();
void print_line(std::string_view text);
// Of the terminal, or $COLUMNS; else 80.
std::size_t screen_width();
// Prose, made printable, wrapped between words and ended. Later lines get `indent`, or two more spaces than the first.
std::string paragraph(std::string_view line, std::optional<std::size_t> indent = {});
// The same for a line that people search for, such as a program's own error. Like errors and warnings, it stays whole
// in a log, unless COLUMNS is set.
std::string quotation(std::string_view line);

bool stdout_is_terminal();
// As on a terminal, or after 2>&1: whoever reads one sees the other.
bool outputs_are_joined();
bool stderr_is_terminal();

void show_message(std::string_view line);
void show_error(std::string_view message);
// Each distinct warning is shown once.
void show_warning(const std::string& message);

// A line that stays at the foot of a terminal while messages scroll above it. An empty one removes it.
void show_status_line(std::string_view line);

}  // namespace aorta
