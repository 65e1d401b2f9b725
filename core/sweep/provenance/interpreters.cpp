#include "core/sweep/provenance/interpreters.hpp"

#include <functional>
#include <set>

#include "core/trial/inputs.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/python.hpp"

namespace aorta {

namespace {

// The word by which a program leads to Python. A shell script may well run it.
std::optional<std::string> python_behind(const std::string& word, const std::string& path) {
  if (base_name(word).starts_with("python")) return word;
  if (try_read_file(path, 2) != "#!") return word.ends_with(".sh") ? std::optional("python3") : std::nullopt;
  return python_of_script(path).value_or("python3");
}

// Of every version of Python whose name starts with `version`.
Strings site_folders(const std::string& prefix, const std::string& version) {
  Strings folders;
  for (const auto& name : list_folder(prefix + "/lib")) {
    if (!name.starts_with(version) && name != "python3") continue;
    for (const char* site : {"site-packages", "dist-packages"}) {
      if (auto folder = text_of("{}/lib/{}/{}", prefix, name, site); is_folder(folder))
        folders.push_back(std::move(folder));
    }
  }
  return folders;
}

// Their folders' names hold their versions.
std::string digest_of_packages(const std::string& prefix) {
  Strings packages;
  for (const auto& root : {prefix, prefix + "/local", environment_value("HOME").value_or("") + "/.local"}) {
    for (const auto& site : site_folders(root, "python")) {
      for (const auto& name : list_folder(site)) {
        if (name.ends_with("-info") || name.ends_with(".pth")) packages.push_back(name);
      }
    }
  }
  return text_of("{} ({:.8})", count_of(packages.size(), "package"), sha256(join(packages, "\n")));
}

}  // namespace

Strings package_folders(const std::string& python, const Variables& env) {
  const auto prefix = parent_folder(real_path(parent_folder(python)));
  const auto settings = try_read_file(prefix + "/pyvenv.cfg");
  Strings roots;
  if (settings) roots.push_back(prefix);
  if (!settings || has_text(*settings, "include-system-site-packages = true")) {
    const auto base = settings ? parent_folder(parent_folder(real_path(python))) : prefix;
    if (!effective_value(env, "PYTHONNOUSERSITE"))
      roots.push_back(effective_value(env, "HOME").value_or("") + "/.local");
    roots.insert(roots.end(), {base + "/local", base});
  }
  auto folders = split(effective_value(env, "PYTHONPATH").value_or(""), ":");
  std::erase_if(folders, std::not_fn(is_folder));
  const auto version = base_name(real_path(python));
  for (const auto& root : roots)
    std::ranges::move(site_folders(root, is_python(version) && root != (settings ? prefix : "") ? version : "python"),
                      std::back_inserter(folders));
  return folders;
}

Strings pythons_of(const Cell& cell) {
  Strings pythons;
  for (const auto* argv : {&cell.setup, &cell.gpu_command()}) {
    if (argv->empty()) continue;
    for (const auto& [word, path] : programs_named({.env = cell.env, .command = *argv})) {
      const auto name = python_behind(word, path);
      if (const auto python = name ? find_program(*name, search_path(cell.env)) : std::nullopt)
        append_unique(pythons, absolute_path(*python));
    }
  }
  return pythons;
}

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
