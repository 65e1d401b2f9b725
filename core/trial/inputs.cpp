#include "core/trial/inputs.hpp"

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

}  // namespace

Strings possible_paths(const Strings& argv) {
  Strings paths;
  for (std::size_t at = 1; at < argv.size(); ++at) {
    const bool is_shell_text = contains(std::initializer_list<std::string_view>{"-c", "-lc", "-ec"}, argv[at - 1]);
    for (auto& word : is_shell_text ? words_a_shell_may_read(argv[at]) : Strings{argv[at]}) {
      if (has_text(word, "=")) paths.push_back(word.substr(word.find('=') + 1));
      paths.push_back(std::move(word));
    }
  }
  // These are not files with contents of their own: /dev/stdout may lead to one, and /proc changes as it is read.
  std::erase_if(paths, [](const std::string& path) {
    return path.starts_with("/dev/") ? !path.starts_with("/dev/shm/")
                                     : path.starts_with("/proc/") || path.starts_with("/sys/");
  });
  return paths;
}

InputWatch::InputWatch(const Cell& cell) {
  for (const auto& argv : {cell.whole_command(), cell.prepare}) {
    if (argv.empty()) continue;
    const auto program = find_program(argv.front(), search_path(cell.env)).value_or(argv.front());
    files_.try_emplace(argv.front(), Watched{program, stamp_of(program)});
    for (const auto& path : possible_paths(argv)) files_.try_emplace(path, Watched{path, stamp_of(path)});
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
