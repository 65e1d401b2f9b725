#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/console.hpp"
#include "support/text.hpp"

namespace aorta {

struct Flag {
  const char* name;   // "recipe", or "verbose,v" with a short form
  const char* value;  // its placeholder, or its choices as "table|json"; null for a switch
  const char* help;   // null to leave it out of --help
  bool repeatable = false;
};
using Flags = std::vector<Flag>;

// No flag: --help lists those after it under this title.
inline Flag heading(const char* title) { return {"", nullptr, title}; }
Flags flags_named(const Flags& all, const Strings& names);

struct Arguments {
  std::map<std::string, Strings> flags;
  Strings words;
  std::optional<Strings> command;  // what follows "--"

  bool has(const std::string& flag) const { return flags.contains(flag); }
  std::optional<std::string> value(const std::string& flag) const;
  Strings values(const std::string& flag) const { return has(flag) ? flags.at(flag) : Strings(); }
  // The flag's value, which must be one of `choices`; the first of them if it is not given.
  std::string choice(const std::string& flag, const Strings& choices) const;
};

struct Command {
  const char* name;      // "sweep run"
  const char* operands;  // as the usage line shows them
  std::size_t least_words;
  std::size_t most_words;
  const char* summary;
  std::vector<Flags> flags;
  Strings examples;
  int (*run)(const Arguments&);
  bool takes_command = false;
};

// `words` are those after the command's name. Throws UsageError.
Arguments parse_arguments(const Command& command, Strings words);
std::string long_name(const Flag& flag);
// With --help.
Flags all_flags(const Command& command);

Command sweep_run_command();
Command sweep_report_command();
Command sweep_status_command();
std::vector<Command> sweep_list_commands();
Command analyze_command();
Command explain_command();
Command apply_command();
Command compare_command();
Command bisect_command();
Command history_command();
std::vector<Command> plugins_commands();
Command attach_command();
Command metrics_command();
Command roofline_command();
Command doctor_command();
Command check_gpu_command();
Command bundle_command();

}  // namespace aorta
