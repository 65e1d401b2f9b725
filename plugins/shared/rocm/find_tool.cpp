#include "plugins/shared/rocm/find_tool.hpp"

#include <cstring>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/python.hpp"

namespace aorta {
namespace {

// A leading ~, and $NAME or ${NAME}. An unset variable stays as it is.
std::string expand_path(const VariableSource& variable, std::string text) {
  if (text == "~" || text.starts_with("~/")) text = variable("HOME").value_or("~") + text.substr(1);
  for (auto at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
    const std::size_t braces = text[at + 1] == '{' ? 1 : 0;
    auto end = at + 1 + braces;
    while (is_word_character(text[end])) ++end;
    const auto value = variable(text.substr(at + 1 + braces, end - at - 1 - braces).c_str());
    if (value) text.replace(at, end + braces - at, *value);
    at += value ? value->size() : 1;
  }
  return text;
}

Strings rocm_bin_folders(const VariableSource& variable) {
  Strings folders;
  if (const auto root = variable("ROCM_PATH")) folders.push_back(*root + "/bin");
  folders.emplace_back("/opt/rocm/bin");
  Strings versioned = list_folder("/opt");
  std::erase_if(versioned, [](const std::string& name) { return !name.starts_with("rocm-"); });
  std::ranges::sort(versioned,
                    [](const std::string& a, const std::string& b) { return ::strverscmp(a.c_str(), b.c_str()) > 0; });
  for (const auto& name : versioned) folders.push_back(text_of("/opt/{}/bin", name));
  return folders;
}

}  // namespace

VariableSource variables_of(const sdk::Call& call) {
  return [call](const char* name) { return call.variable(name); };
}

std::optional<std::string> find_in_rocm_of(const std::string& tool, const Strings& names) {
  if (!is_executable_file(tool)) return std::nullopt;
  const auto top = parent_folder(parent_folder(real_path(tool)));
  Strings tops{top};
  // In ROCm's wheels the program only leads to the real one.
  for (const auto& python : list_folder(top + "/lib")) {
    if (python.starts_with("python")) tops.push_back(text_of("{}/lib/{}/site-packages/_rocm_sdk_core", top, python));
  }
  for (const auto& each : tops) {
    for (const auto& name : names) {
      if (is_regular_file(path_join(each, name))) return path_join(each, name);
    }
  }
  return std::nullopt;
}

std::string find_rocm_tool(const VariableSource& variable, const std::string& name, bool dry_run,
                           const Strings& command) {
  const auto path = variable("PATH").value_or("");
  const auto chosen = expand_path(variable, variable("ROCPROF_BIN").value_or(""));
  auto folders = rocm_bin_folders(variable);
  folders.insert(folders.begin(), path);
  // ROCm's wheels bring their own SDK, which aborts under any profiler but theirs. The system's Python has no wheels'
  // own.
  const auto beside = parent_folder(python_of_command(command, path).value_or("/usr/bin/python"));
  if (beside != "/usr/bin" && beside != "/bin") folders.insert(folders.begin(), beside);
  const auto found = chosen.empty() ? find_program(name, join(folders, ":")) : find_program(chosen, path);
  if (found) return absolute_path(*found);
  if (dry_run) return chosen.empty() ? name : chosen;
  if (!chosen.empty())
    throw sdk::Unavailable(
        text_of("ROCPROF_BIN is '{}', which is not an executable file. Correct it or unset it.", chosen));
  throw sdk::Unavailable(
      text_of("{} was not found on PATH or in the ROCm install. Install it, or set ROCPROF_BIN to its path.", name));
}

}  // namespace aorta
