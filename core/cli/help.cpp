#include "core/cli/help.hpp"

#include "support/install.hpp"

namespace aorta {
namespace {

constexpr const char* introduction =
    "aorta runs a command across a matrix of settings with profilers attached, and says what failed "
    "and why, which setting is best, how sure that is, and where the time went.\n";
constexpr const char* exit_statuses =
    "0 finished, 1 error, 2 usage, 3 a trial failed under --strict, 4 a gate tripped.\n";

std::string usage_of(const Command& command) {
  return std::string(trim(text_of("aorta {} [flags] {}", command.name, command.operands)));
}

// Help is wrapped in a pipe too, since a pager shows it.
std::string wrapped_help(std::string_view text, std::size_t indent = 0) {
  return wrap_words(text, std::min<std::size_t>(screen_width(), 110), indent);
}

std::string help_row(const std::string& term, const std::string& meaning, std::size_t column) {
  const bool fits = term.size() + 3 < column;
  return (fits ? "" : text_of("  {}\n", term)) +
         wrapped_help(text_of("  {:<{}}{}", fits ? term : "", column - 2, meaning), column);
}

// How each flag that is not hidden is written, and what it does. A heading has only the second.
std::vector<std::pair<std::string, std::string>> described_flags(const Command& command) {
  std::vector<std::pair<std::string, std::string>> rows;
  Flags flags;
  for (const auto& group : command.flags) flags.insert(flags.end(), group.begin(), group.end());
  if (flags.empty() || *flags.front().name != '\0') rows.emplace_back("", "Flags");
  flags.push_back(all_flags(command).back());
  for (const auto& flag : flags) {
    if (*flag.name == '\0') rows.emplace_back("", flag.help);
    if (*flag.name == '\0' || flag.help == nullptr) continue;
    const auto names = split(flag.name, ",");
    rows.emplace_back(text_of("{}--{}{}", names.size() > 1 ? "-" + names[1] + ", " : "", names[0],
                              flag.value != nullptr ? text_of(" {}", flag.value) : ""),
                      text_of("{}{}", flag.help, flag.repeatable ? " (repeatable)" : ""));
  }
  return rows;
}

// It breaks before a flag, so that it can still be pasted.
std::string wrapped_example(const std::string& example) {
  constexpr std::size_t width = 78;
  std::string text;
  auto line = "  " + example;
  while (line.size() > width + 2) {
    const auto cut = line.rfind(" --", width);
    if (cut == std::string::npos || cut < 8) break;
    text += line.substr(0, cut) + " \\\n";
    line = "     " + line.substr(cut);
  }
  return text + line + "\n";
}

// Plain characters, so that an example can be pasted.
std::string roff_text(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string manual_section(const Command& command) {
  auto text = text_of(".SS {}\n{}.\n", roff_text(usage_of(command)), roff_text(command.summary));
  for (const auto& [form, help] : described_flags(command))
    text += form.empty() ? text_of(".PP\n{}:\n", roff_text(help))
                         : text_of(".TP\n\\fB{}\\fR\n{}\n", roff_text(form), roff_text(help));
  text += ".PP\nExamples:\n";
  for (const auto& example : command.examples) text += text_of(".IP\n{}\n", roff_text(example));
  return text;
}

constexpr const char* manual_ending = R"(.SH ENVIRONMENT
.TP
.B AORTA_PLUGIN_PATH
Folders with more plugins, separated by colons.
.TP
.B NO_COLOR
Unless it is empty, messages have no colour.
.TP
.BR AORTA_CELL ", " AORTA_TRIAL ", " AORTA_ARTIFACT_DIR
Set for the command: its cell, its trial, and a folder for its own files.
.SH FILES
.TP
.IR aorta.toml ", " \(ti/.config/aorta/aorta.toml ", " /etc/aorta/aorta.toml
The defaults of the project, the user and the system. The first that sets a key wins.
.SH SEE ALSO
The manual, in
.I share/doc/aorta
of the installed tree.
)";

}  // namespace

std::string command_list(const std::vector<Command>& commands, const std::string& group) {
  std::string text;
  for (const auto& command : commands) {
    if (std::string_view(command.name).starts_with(group)) text += help_row(command.name, command.summary, 27);
  }
  return text;
}

std::string overview_text(const std::vector<Command>& commands, const std::string& group) {
  return text_of("{}\nCommands:\n{}\n`aorta COMMAND --help` shows its flags and examples.\n{}",
                 wrapped_help(trim(introduction)), command_list(commands, group),
                 wrapped_help(text_of("Exit status: {}", trim(exit_statuses))));
}

std::string help_text(const Command& command) {
  auto text = text_of("Usage: {}\n\n{}", usage_of(command), wrapped_help(text_of("{}.", command.summary)));
  for (const auto& [form, help] : described_flags(command))
    text += form.empty() ? text_of("\n{}:\n", help) : help_row(form, help, 28);
  text += "\nExamples:\n";
  for (const auto& example : command.examples) text += wrapped_example(example);
  return text;
}

std::string manual_page(const std::vector<Command>& commands) {
  auto text = text_of(
      ".TH AORTA 1 \"\" \"aorta {}\"\n.nh\n.ad l\n"
      ".SH NAME\naorta \\- run a command across a matrix of settings, with profilers attached\n"
      ".SH SYNOPSIS\n.B aorta\n.I COMMAND\n[flags]\n.br\n.B aorta \\-\\-version\n"
      ".SH DESCRIPTION\n{}Results go to stdout; progress and warnings go to stderr.\n.SH COMMANDS\n",
      aorta_version(), introduction);
  for (const auto& command : commands) text += manual_section(command);
  return text_of("{}.SH EXIT STATUS\n{}{}", text, roff_text(exit_statuses), manual_ending);
}

}  // namespace aorta
