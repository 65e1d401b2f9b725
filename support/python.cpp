#include "support/python.hpp"

#include "support/files.hpp"

namespace aorta {

bool is_python(const std::string& program) {
  const auto name = base_name(program);
  return name.starts_with("python") && name.find_first_not_of("0123456789.", 6) == std::string::npos;
}

std::optional<std::string> python_of_script(const std::string& path) {
  const auto head = try_read_file(path, 512).value_or("");
  const auto words = head.starts_with("#!") ? split(head.substr(2, head.find('\n') - 2), " \t\r") : Strings();
  const auto python = std::ranges::find_if(words, is_python);
  return python != words.end() ? std::optional(*python) : std::nullopt;
}

std::optional<std::string> python_of_command(const Strings& argv, std::string_view search_path) {
  for (const auto& word : argv) {
    const auto program = word.starts_with('-') ? std::nullopt : find_program(word, search_path);
    const auto name = program && !is_python(word) ? python_of_script(*program) : program;
    if (const auto python = name ? find_program(*name, search_path) : std::nullopt) return absolute_path(*python);
  }
  return std::nullopt;
}

}  // namespace aorta
