#include "core/sweep/interpreters.hpp"

#include <set>

#include "core/trial/inputs.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/process.hpp"

namespace aorta {

namespace {

// The word by which a program leads to Python. A shell script may well run it.
std::optional<std::string> python_behind(const std::string& word, const std::string& path) {
  if (base_name(word).starts_with("python")) return word;
  const auto head = try_read_file(path, 256).value_or("");
  if (!head.starts_with("#!")) return word.ends_with(".sh") ? std::optional("python3") : std::nullopt;
  for (const auto& part : split(head.substr(2, head.find('\n') - 2), " \t\r")) {
    if (base_name(part).starts_with("python")) return part;
  }
  return "python3";
}

// Their folders' names hold their versions.
std::string digest_of_packages(const std::string& prefix) {
  Strings packages;
  for (const auto& root : {prefix, prefix + "/local", environment_value("HOME").value_or("") + "/.local"}) {
    for (const auto& version : list_folder(root + "/lib")) {
      if (!version.starts_with("python")) continue;
      for (const char* site : {"site-packages", "dist-packages"}) {
        for (const auto& name : list_folder(text_of("{}/lib/{}/{}", root, version, site))) {
          if (name.ends_with("-info") || name.ends_with(".pth")) packages.push_back(name);
        }
      }
    }
  }
  return text_of("{} ({:.8})", count_of(packages.size(), "package"), sha256(join(packages, "\n")));
}

}  // namespace

NamedList<std::string> describe_interpreters(const std::vector<Cell>& cells) {
  NamedList<std::string> facts;
  const auto add_variables = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) entry_named(facts, name) = environment_value(name).value_or("not set");
  };
  std::set<std::string> seen;
  for (const auto& cell : cells) {
    for (const auto& [word, path] : programs_named(cell)) {
      if (!seen.insert(path + "\n" + search_path(cell.env)).second) continue;
      const auto name = python_behind(word, path);
      const auto python = name ? find_program(*name, search_path(cell.env)) : std::nullopt;
      if (!python) continue;
      // A virtual environment's interpreter is a link, which must not be followed.
      const auto folder = real_path(parent_folder(absolute_path(*python)));
      if (find_variable(cell.env, "PATH") == nullptr) entry_named(facts, "the folder of " + *name) = folder;
      entry_named(facts, "the Python of " + parent_folder(folder)) = digest_of_packages(parent_folder(folder));
      add_variables({"PYTHONPATH", "PYTHONHOME", "PYENV_VERSION"});
    }
  }
  add_variables({"JULIA_PROJECT", "JULIA_LOAD_PATH", "R_LIBS", "PERL5LIB", "NODE_PATH", "CLASSPATH"});
  return facts;
}

}  // namespace aorta
