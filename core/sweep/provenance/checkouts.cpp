#include "core/sweep/provenance/checkouts.hpp"

#include <algorithm>
#include <array>

#include "core/store/manifest.hpp"
#include "core/sweep/git.hpp"
#include "support/file_version.hpp"
#include "support/process.hpp"

namespace aorta {

namespace {

constexpr std::size_t most_files = 5000;
constexpr std::array code_suffixes{".py",  ".pyx", ".sh",   ".bash", ".c",    ".cc",  ".cpp", ".cxx", ".h",  ".hh",
                                   ".hpp", ".cu",  ".cuh",  ".hip",  ".cl",   ".f90", ".rs",  ".go",  ".jl", ".R",
                                   ".js",  ".pl",  ".yaml", ".yml",  ".toml", ".ini", ".cfg", ".conf"};

std::optional<Strings> ask_git(const std::string& top, const Strings& question) {
  const auto output = run_git(top, question, GitTask::question);
  if (output.exit_code != 0) return std::nullopt;
  return split(output.text, std::string_view("\0\n", 2));
}

std::optional<Strings> differing_from(const std::string& top, const std::string& commit, const char* kinds) {
  return ask_git(top, {"diff", "-z", "--name-only", "--no-renames", kinds, commit, "--"});
}

bool is_in_a_run(const std::string& top, const std::string& name) {
  for (auto path = parent_folder(path_join(top, name)); path.size() > top.size(); path = parent_folder(path)) {
    if (is_run_directory(path)) return true;
  }
  return false;
}

std::string digest_in_tree(const std::string& top, const std::string& name) {
  const auto path = path_join(top, name);
  if (!path_exists(path_join(path, ".git"))) return content_digest(path).substr(0, 16);
  const auto submodule = read_checkout(path).value_or(Checkout());
  return submodule.commit + submodule.uncommitted_digest().value_or("");
}

Digests digests_of(const std::string& top, const std::optional<Strings>& names) {
  Digests digests;
  for (const auto& name : or_none(names)) {
    if (digests.size() < most_files && !is_in_a_run(top, name)) digests.push_back({name, digest_in_tree(top, name)});
  }
  return digests;
}

}  // namespace

bool is_code_or_configuration(std::string_view path) {
  return std::ranges::any_of(code_suffixes, [&](const char* suffix) { return path.ends_with(suffix); });
}

std::optional<std::string> work_tree_of(const std::string& path) {
  for (auto folder = real_path(path);; folder = parent_folder(folder)) {
    if (path_exists(path_join(folder, ".git"))) return folder;
    if (folder.size() <= 1) return std::nullopt;
  }
}

std::optional<Checkout> read_checkout(const std::string& top) {
  const auto head = ask_git(top, {"rev-parse", "--verify", "--quiet", "HEAD"});
  // A sweep's own folders can hold a million files.
  Strings listing{
      "ls-files", "-z", head ? "-o" : "-co", "--exclude-standard", "--exclude=_subprocess/", "--exclude=trial_[0-9]*/",
      "--"};
  for (const char* suffix : code_suffixes) listing.push_back(std::string("*") + suffix);
  const auto untracked = ask_git(top, listing);
  if (!head && !untracked) return std::nullopt;
  Checkout checkout{.folder = top, .untracked = digests_of(top, untracked)};
  if (!head || head->empty()) return checkout;
  checkout.commit = head->back();
  checkout.modified = digests_of(top, differing_from(top, checkout.commit, "--diff-filter=ADMTU"));
  return checkout;
}

std::optional<std::vector<ChangedFile>> changes_since(const Checkout& before) {
  const auto& top = before.folder;
  std::vector<ChangedFile> changes;
  for (const auto* digests : {&before.modified, &before.untracked}) {
    for (const auto& [name, digest] : *digests) {
      if (digest_in_tree(top, name) != digest) changes.push_back({name, digests == &before.modified});
    }
  }
  if (before.commit.empty()) return changes;
  const auto edited = differing_from(top, before.commit, "--diff-filter=a");
  if (!edited) return std::nullopt;
  // Results that have since been committed are added files too.
  auto names = differing_from(top, before.commit, "--diff-filter=A").value_or(Strings());
  std::erase_if(names, [](const std::string& name) { return !is_code_or_configuration(name); });
  names.insert(names.begin(), edited->begin(), edited->end());
  for (const auto& name : first_of(names, most_files)) {
    if (find_named(before.modified, name) == nullptr && find_named(before.untracked, name) == nullptr &&
        !is_in_a_run(top, name))
      changes.push_back({name});
  }
  return changes;
}

}  // namespace aorta
