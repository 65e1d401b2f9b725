#include "core/trial/inputs.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include "support/files.hpp"

namespace aorta {
namespace {

// Leaves out the targets of > and >>. They are outputs even if no stored trial has written them.
Strings words_a_shell_may_read(std::string text) {
  constexpr const char* separators = " \t\n;&|()<>'\"";
  for (auto arrow = text.find('>'); arrow != std::string::npos; arrow = text.find('>', arrow + 1)) {
    if (arrow > 0 && (text[arrow - 1] == '<' || text[arrow - 1] == '\\')) continue;
    auto target = text.find_first_not_of(" \t", arrow + 1);
    if (target == std::string::npos) break;
    if (text[target] == '"' || text[target] == '\'') ++target;
    text.erase(target, text.find_first_of(separators, target) - target);
  }
  return split(text, separators);
}

// The arguments, with the text of `sh -c` in words.
Strings words_after_program(const Strings& argv) {
  Strings words;
  for (std::size_t at = 1; at < argv.size(); ++at) {
    const auto& flag = argv[at - 1];
    const bool is_shell_text =
        flag.starts_with('-') && flag.ends_with('c') && flag.size() <= 5 && !flag.starts_with("--");
    std::ranges::move(is_shell_text ? words_a_shell_may_read(argv[at]) : Strings{argv[at]}, std::back_inserter(words));
  }
  return words;
}

Strings files_of_module(const std::string& module, const Variables& env) {
  Strings files;
  const auto stem = replace_all(module, ".", "/");
  for (const auto& name : {stem + ".py", stem + "/__main__.py"}) {
    files.push_back(name);
    for (const auto& folder : split(effective_value(env, "PYTHONPATH").value_or(""), ":"))
      files.push_back(path_join(folder, name));
  }
  return files;
}

// The arguments, and the parts of them that could be inputs, as in --config=FILE, -m MODULE or sh -c 'cd a; ./b <c'.
Strings possible_paths(const Strings& argv, const Variables& env) {
  Strings paths;
  std::string folder;
  std::string previous;
  for (const auto& word : words_after_program(argv)) {
    auto names = previous == "-m" ? files_of_module(word, env) : Strings();
    const auto value = word.substr(word.find('=') + 1);
    if (value != word) names.push_back(value);
    names.push_back(word);
    const auto below_folder = [&](const std::string& name) {
      return folder.empty() || name.starts_with('/') ? name : path_join(folder, name);
    };
    for (const auto& name : names) {
      paths.push_back(name);
      if (below_folder(name) != name) paths.push_back(below_folder(name));
    }
    if (contains(Strings{"cd", "pushd", "-C", "--chdir"}, previous) || word.starts_with("--chdir="))
      folder = below_folder(value);
    previous = word;
  }
  std::erase_if(paths, std::not_fn(names_plain_file));
  return paths;
}

// Other arguments may be the command's own output. Only a trial can tell: see InputWatch.
bool is_program_file(const std::string& word) {
  const auto ends_word = [&](const char* suffix) { return word.ends_with(suffix); };
  if (!is_regular_file(word)) return false;
  if (std::ranges::any_of(std::array{".py", ".sh", ".bash", ".pl", ".jl", ".R", ".js", ".jar"}, ends_word)) return true;
  const auto head = is_executable_file(word) ? try_read_file(word, 4).value_or("") : "";
  return head.starts_with("#!") || head == "\177ELF";
}

void add_programs(const Strings& argv, Variables env, NamedList<std::string>& programs) {
  if (const auto path = find_program(argv.front(), search_path(env))) entry_named(programs, argv.front()) = *path;
  for (const auto& word : words_after_program(argv)) {
    if (word.starts_with("PATH=")) set_variable(env, {"PATH", replace_all(word.substr(5), "$PATH", search_path(env))});
    if (word.empty() || !is_letter(word.front()) || word.find_first_of("/= ") != std::string::npos) continue;
    if (const auto path = find_program(word, search_path(env))) entry_named(programs, word) = *path;
  }
  for (const auto& word : possible_paths(argv, env)) {
    if (is_program_file(word)) entry_named(programs, word) = word;
  }
}

}  // namespace

bool names_plain_file(std::string_view path) {
  return path.starts_with("/dev/") ? path.starts_with("/dev/shm/")
                                   : !path.starts_with("/proc/") && !path.starts_with("/sys/");
}

NamedList<std::string> programs_named(const Cell& cell) {
  NamedList<std::string> programs;
  // Its folder is a revision's, which says all that there is to say of its files.
  if (!cell.folder.empty()) return programs;
  add_programs(cell.command, cell.env, programs);
  if (!cell.service.empty()) add_programs(cell.service, cell.env, programs);
  // A launcher's command may be a script that cannot be executed, which counts only as an argument.
  if (!cell.launcher.empty()) add_programs(cell.whole_command(), cell.env, programs);
  return programs;
}

InputWatch::InputWatch(const Cell& cell) {
  if (!cell.folder.empty()) return;
  for (const auto& argv : {cell.whole_command(), cell.prepare, cell.service}) {
    if (argv.empty()) continue;
    const auto program = find_program(argv.front(), search_path(cell.env)).value_or(argv.front());
    files_.try_emplace(argv.front(), Watched{program, stamp_of(program)});
    for (const auto& path : possible_paths(argv, cell.env)) files_.try_emplace(path, Watched{path, stamp_of(path)});
  }
  for (const auto& [name, value] : cell.env) {
    if (value && names_plain_file(*value)) files_.try_emplace(*value, Watched{*value, stamp_of(*value)});
  }
}

NamedFiles InputWatch::finish() const {
  constexpr std::size_t digits_kept = 16;
  NamedFiles inputs;
  for (const auto& [name, file] : files_) {
    const auto after = stamp_of(file.path);
    if (after != file.before) inputs.push_back({name, std::nullopt});
    if (after && after == file.before) inputs.push_back({name, content_digest(file.path).substr(0, digits_kept)});
  }
  return inputs;
}

}  // namespace aorta
