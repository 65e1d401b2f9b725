#include "core/sweep/setup_hints.hpp"

#include "core/sweep/provenance/checkouts.hpp"
#include "core/sweep/provenance/interpreters.hpp"
#include "core/trial/inputs.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr std::size_t longest_script_read = 65536;
constexpr std::string_view between_names = " \t\r\n;&|()<>'\"=:,/${}";

bool is_library(const std::string& path) {
  static const Regex library(R"(\.(?:so(?:\.\d+)*|hsaco|co|cubin|ptx|fatbin|spv|jar|class)$)");
  return library.found_in(path);
}

// Empty unless it is a text file.
std::string script_text(const std::string& name, const Cell& cell) {
  const auto script = cell.folder.empty() || name.starts_with('/') ? name : path_join(cell.folder, name);
  auto text = is_regular_file(script) ? try_read_file(script, longest_script_read).value_or("") : "";
  return contains(text, '\0') ? "" : text;
}

// The words of a command, followed by the scripts that it names.
std::string text_with_scripts(const Strings& argv, const Cell& cell) {
  auto whole = join(argv, " ");
  for (const auto& word : split(join(argv, " "), " ;&'\"")) whole += "\n" + script_text(word, cell);
  return whole;
}

void add_folders_named_in(std::string_view text, const Cell& cell, std::set<std::string>& folders) {
  static const Regex variable(R"(~(?=/)|\$\{?(\w++)\}?)");
  const auto expanded = variable.replace(text, [&](const Regex::Match& match) {
    return effective_value(cell.env, std::string(match.groups[1].value_or("HOME"))).value_or("unknown");
  });
  for (const auto& word : split(expanded, " \t\r\n;&|()<>'\"=:,")) {
    if ((!word.starts_with('/') && !word.starts_with("..")) || !names_plain_file(word) || is_executable_file(word))
      continue;
    const auto folder = is_folder(word) ? word : parent_folder(word);
    // Not the likes of / and /usr.
    if (is_folder(folder) && split(real_path(folder), "/").size() > 1) folders.insert(real_path(folder));
  }
}

// What its trials are told: the names in its command, and the values of its variables and axes.
std::set<std::string> words_of_trials(const Cell& cell) {
  auto text = join(cell.gpu_command(), " ") + " " + cell.name;
  for (const auto& [name, value] : cell.env) text += " " + or_none(value);
  for (const auto& [axis, value] : cell.settings) text += " " + value;
  const auto words = split(text, between_names);
  return {words.begin(), words.end()};
}

// The commands of its setup that run a build tool.
std::string build_commands(const Cell& cell) {
  static const Regex tool(R"((?:^|[\s/])(?:g?make|ninja|cmake|meson|scons|setup\.py)(?:\s|$))");
  auto commands = split(text_with_scripts(cell.setup, cell), ";&|\n");
  std::erase_if(commands, [](const std::string& each) { return !tool.found_in(each) || trim(each).starts_with('#'); });
  return join(commands, "\n");
}

}  // namespace

std::set<std::string> folders_in_reach(const Cell& cell) {
  std::set<std::string> folders;
  // A commit of a bisection has a working directory to itself.
  if (cell.folder.empty()) folders.insert(real_path("."));
  for (const auto* argv : {&cell.setup, &cell.command, &cell.service})
    add_folders_named_in(text_with_scripts(*argv, cell), cell, folders);
  for (const auto& [name, value] : cell.env) add_folders_named_in(or_none(value), cell, folders);
  add_folders_named_in("$PYTHONPATH $LD_LIBRARY_PATH $LD_PRELOAD", cell, folders);
  for (const auto& python : pythons_of(cell)) {
    for (const auto& folder : package_folders(python, cell.env)) folders.insert(real_path(folder));
  }
  return folders;
}

bool is_by_product(const std::string& path) {
  static const Regex by_product(
      R"((?:\.(?:o|obj|a|d|log|out|err|pyc|lock|tmp|swp|ninja|cmake|stamp)|[/.]log\.txt|/log|/\.ninja_\w+|/CMakeCache\.txt|)"
      R"(/Makefile|/compile_commands\.json)$|/CMakeFiles/|\.(?:dist|egg)-info/|/\.cache/)");
  return by_product.found_in(path) && !path.ends_with("/a.out") && !is_library(path);
}

bool is_loaded_as_code(const std::string& path) { return is_library(path) || is_code_or_configuration(path); }

bool is_compiled(const std::string& path) {
  static const Regex source(R"(\.(?:[ch](?:pp|xx)?|cc|hh|cuh?|hip|f90|rs|go)$)");
  return source.found_in(path);
}

bool seems_to_read(const Cell& cell, const std::string& path) {
  static const Regex redirection(R"(>[ \t]*+[^\s;&|]++)");
  const auto text = redirection.replace(text_with_scripts(cell.gpu_command(), cell), [](const auto&) { return " "; });
  return contains(split(text, between_names), base_name(path));
}

OwnNames::OwnNames(const Cell& own, const Cell& other) : words_(words_of_trials(own)) {
  for (const auto& word : words_of_trials(other)) words_.erase(word);
  // The folders above a file say nothing if all files have them.
  for (const auto& word : split(real_path("."), "/-_.")) words_.erase(word);
}

bool OwnNames::include(const std::string& path) const {
  // The numbers in libk.so.1 are its version.
  const auto name = path.substr(0, path.find(".so."));
  const auto is_own = [&](const std::string& word) { return words_.contains(word); };
  return std::ranges::any_of(split(name, "/"), is_own) || std::ranges::any_of(split(name, "/-_."), is_own);
}

bool differ_only_in_setup(const Cell& one, const Cell& other) {
  const auto rest = [](const Cell& cell) {
    return std::tie(cell.command, cell.env, cell.prepare, cell.launcher, cell.service, cell.folder);
  };
  return one.setup != other.setup && rest(one) == rest(other);
}

bool runs_a_build_tool(const Cell& cell) { return !build_commands(cell).empty(); }

bool build_differently(const Cell& one, const Cell& other) {
  static const Regex read_by_compilers(R"(^(?:CC|CXX|\w+FLAGS|\w+_ARCH(?:_LIST)?|GPU_TARGETS)$)");
  const auto commands = build_commands(one);
  if (one.folder != other.folder || commands.empty() || !runs_a_build_tool(other)) return false;
  // A script passes its own arguments on as $1.
  if (commands != build_commands(other) || (one.setup != other.setup && has_text(commands, "$"))) return true;
  auto rules = commands;
  for (const char* name : {"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "setup.py"})
    rules += "\n" + script_text(name, one);
  const auto is_read_and_differs = [&](const Variable& variable) {
    const auto& name = variable.name;
    const bool is_read =
        (read_by_compilers.found_in(name) && name != "XLA_FLAGS") ||
        (is_identifier(name) && Regex(text_of(R"((?:\$[({{]?|ENV\{{|['"]){}\b)", name)).found_in(rules));
    return is_read && effective_value(one.env, name) != effective_value(other.env, name);
  };
  return std::ranges::any_of(one.env, is_read_and_differs) || std::ranges::any_of(other.env, is_read_and_differs);
}

}  // namespace aorta
