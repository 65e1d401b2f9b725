#include "core/sweep/bisect/repository.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "core/sweep/git.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/console.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_commits = 200'000;

ToolOutput trimmed_output_of_git(const std::string& folder, const Strings& words) {
  auto output = run_git(folder, words, GitTask::work);
  output.text = trim(output.text);
  return output;
}

// The last line of what it prints, since warnings come first.
std::optional<std::string> answer_of_git(const std::string& folder, const Strings& words) {
  const auto output = trimmed_output_of_git(folder, words);
  return output.exit_code == 0 ? std::optional(output.text.substr(output.text.rfind('\n') + 1)) : std::nullopt;
}

void tell_git(const std::string& folder, const Strings& words) {
  if (const auto output = trimmed_output_of_git(folder, words); output.exit_code != 0)
    fail("`git {}` failed: {}", shell_words(words), abbreviate(printable(output.text), 500));
}

bool has_commit(const std::string& repository, const std::string& hash) {
  return path_exists(repository) && answer_of_git(repository, {"cat-file", "-e", hash + "^{commit}"});
}

std::string git_folder(const std::string& source, const char* question) {
  const auto folder = answer_of_git(source, {"rev-parse", question}).value_or(source);
  return real_path(folder.starts_with('/') ? folder : path_join(source, folder));
}

// Those that exist, with all below them.
void copy_records(const std::string& from, const std::string& to, const Strings& names) {
  for (const auto& name : names) {
    const auto top = path_join(from, name);
    for (const auto& file : is_regular_file(top) ? Strings{top} : (is_folder(top) ? list_files(top) : Strings())) {
      const auto copy = to + file.substr(from.size());
      make_folders(parent_folder(copy));
      write_file(copy, read_file(file));
    }
  }
}

// The files that a repository's own configuration is made of, with those that it includes.
Strings configuration_files(const std::string& folder) {
  Strings files;
  const auto listed = trimmed_output_of_git(
      folder, {"config", "-z", "--local", "--includes", "--show-origin", "--name-only", "--list"});
  for (const auto& entry : split(listed.text, std::string_view("\0", 1))) {
    if (entry.starts_with("file:/")) append_unique(files, entry.substr(entry.find('/')));
  }
  return files;
}

// It includes the repository's settings, and so has its filters, remotes and credentials without a copy of them.
void borrow_settings(const std::string& source, const std::string& common, const std::string& folder) {
  const auto add = [&](const std::string& key, const std::string& value) {
    tell_git(folder + "/..", {"config", "--file", folder + "/.git/config", "--add", key, value});
  };
  // Git does not follow includes for the format.
  const auto format =
      trimmed_output_of_git(source, {"config", "--local", "--get-regexp", R"(^extensions\.|repositoryformatversion)"});
  for (const auto& line : split(format.text, "\n"))
    add(line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1));
  add("lfs.storage", common + "/lfs");
  add("include.path", common + "/config");
  // After the include, so that these win. A file monitor or a collection of garbage would outlive the folder.
  const auto config = folder + "/.git/config";
  write_file(config, read_file(config) +
                         "[core]\nbare = false\nfsmonitor = false\n[maintenance]\nauto = false\n[gc]\nauto = 0\n");
  // CI's credentials may be included only for the repository's own folder.
  const auto included = configuration_files(folder);
  for (const auto& file : configuration_files(source)) {
    if (!contains(included, file) && real_path(file) != common + "/config") add("include.path", file);
  }
}

// Makes `folder` a repository that reads the objects, settings and hooks of the one at `source`, with a copy of its
// references (see gitrepository-layout). Unlike with `git worktree`, a setup that runs git cannot change the original.
void borrow_repository(const std::string& source, const std::string& folder) {
  const auto common = git_folder(source, "--git-common-dir");
  const auto records = folder + "/.git";
  make_folders(records + "/objects/info");
  make_folders(records + "/refs");
  write_file(records + "/objects/info/alternates", common + "/objects\n");
  copy_records(common, records,
               {"HEAD", "refs", "packed-refs", "reftable", "shallow", "info/attributes", "info/exclude"});
  copy_records(git_folder(source, "--git-dir"), records, {"info/sparse-checkout", "config.worktree"});
  for (const char* key : {"core.worktree", "core.bare"}) {
    if (path_exists(records + "/config.worktree"))
      trimmed_output_of_git(folder + "/..", {"config", "--file", records + "/config.worktree", "--unset-all", key});
  }
  if (::symlink((common + "/hooks").c_str(), (records + "/hooks").c_str()) != 0)
    throw SystemError("cannot link " + records + "/hooks", errno);
  borrow_settings(source, common, folder);
}

std::optional<std::string> check_out_at(const std::string& source, const std::string& hash, const std::string& folder);

// One that the user has checked out is borrowed in the same way. Any other is cloned, if it can be.
std::optional<std::string> check_out_submodules(const std::string& source, const std::string& folder) {
  const auto modules = git_folder(source, "--git-dir") + "/modules";
  const auto listed = trimmed_output_of_git(
      folder, {"config", "-z", "--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"});
  const Regex form(R"((?s)^submodule\.(.*?)\.path\n(.*)$)");
  for (const auto& entry : split(listed.text, std::string_view("\0", 1))) {
    const auto match = form.search(entry);
    const std::string path(match ? match->groups[2].value_or("") : "");
    const auto commit =
        match ? answer_of_git(folder, {"rev-parse", "--verify", "--quiet", "HEAD:" + path}) : std::nullopt;
    if (!match || !commit || !is_folder(path_join(folder, path))) continue;
    const Strings copies{path_join(source, path), path_join(modules, match->groups[1].value_or(""))};
    const auto own = std::ranges::find_if(copies, [&](const std::string& copy) { return has_commit(copy, *commit); });
    if (own != copies.end()) {
      if (auto problem = check_out_at(*own, *commit, path_join(folder, path))) return problem;
      continue;
    }
    const auto cloned =
        trimmed_output_of_git(folder, {"submodule", "--quiet", "update", "--init", "--recursive", "--", path});
    // If the user has no copy of it, their builds do without.
    if (cloned.exit_code != 0 && (path_exists(copies[0] + "/.git") || path_exists(copies[1])))
      return text_of("its submodule {} cannot be had: {}", path, abbreviate(printable(cloned.text), 300));
  }
  return std::nullopt;
}

std::optional<std::string> check_out_at(const std::string& source, const std::string& hash, const std::string& folder) {
  borrow_repository(source, folder);
  // Git passes on the status of a hook that runs afterwards, and which may want files that only the user's clone has.
  const auto done =
      trimmed_output_of_git(folder, {"checkout", "--quiet", "--no-recurse-submodules", "--detach", hash, "--"});
  if (done.exit_code != 0 &&
      (!path_exists(folder + "/.git/index") || answer_of_git(folder, {"rev-parse", "HEAD"}) != hash))
    fail("`git checkout` failed: {}", abbreviate(printable(done.text), 500));
  if (const auto missing = answer_of_git(folder, {"ls-files", "--deleted"}).value_or(""); !missing.empty())
    fail("git could not check out '{}'. {}", abbreviate(printable(missing), 200),
         abbreviate(printable(done.text), 300));
  return is_regular_file(folder + "/.gitmodules") ? check_out_submodules(source, folder) : std::nullopt;
}

}  // namespace

Repository::Repository() {
  // A hook sets these, and they would turn a checkout elsewhere on the user's own.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) ::unsetenv(name);
  if (!find_program("git", search_path({})))
    fail("bisecting commits needs git, which was not found on PATH. Install it, or bisect --settings.");
  const auto top = answer_of_git(".", {"rev-parse", "--show-toplevel"});
  if (!top)
    fail(
        "the working directory is not in a git checkout ({}). Run aorta bisect inside the one that holds the commits, "
        "or add --settings to bisect variables.",
        abbreviate(printable(trimmed_output_of_git(".", {"rev-parse", "--show-toplevel"}).text), 300));
  top_ = real_path(*top);
  below_top_ = join(split(real_path(".").substr(top_.size()), "/"), "/");
}

std::string Repository::resolve(const std::string& revision) const {
  if (auto hash = answer_of_git(top_, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"}))
    return *hash;
  const bool is_shallow = answer_of_git(top_, {"rev-parse", "--is-shallow-repository"}) == "true";
  throw UsageError(text_of("'{}' is not a commit of the checkout {}.{}", revision, top_,
                           path_exists(revision) ? " To bisect the variables in two files or runs, add --settings."
                                                 : (is_shallow ? " This clone is shallow; run git fetch --unshallow."
                                                               : " Check its spelling, or fetch it.")));
}

std::vector<Commit> Repository::commits_between(const std::string& good, const std::string& bad) const {
  if (good == bad) throw UsageError(text_of("both ends are the commit {:.12}, so there is nothing to bisect", good));
  const auto base = answer_of_git(top_, {"merge-base", good, bad});
  if (base == bad)
    throw UsageError(text_of("the good commit {:.12} comes after the bad one. Name the older one first.", good));
  if (base != good) {
    throw UsageError(text_of("the good commit {:.12} is not an ancestor of the bad one. {}", good,
                             base ? text_of("They part at {:.12}; if that is good, bisect from there.", *base)
                                  : "They share no history; if this clone is shallow, run git fetch --unshallow."));
  }
  const ScratchFolder scratch;
  const auto listing = scratch.path() + "/commits";
  tell_git(top_,
           {"log", "--topo-order", "--reverse", "--no-show-signature", text_of("--max-count={}", most_commits + 1),
            "--format=%H %P:%s", "--output=" + listing, good + ".." + bad, "--"});
  std::vector<Commit> commits;
  for (const auto& line : split(read_file(listing), "\n")) {
    const auto hashes = split(line.substr(0, line.find(':')), " ");
    commits.push_back({hashes.front(), {hashes.begin() + 1, hashes.end()}, line.substr(line.find(':') + 1)});
  }
  if (commits.size() > most_commits)
    throw UsageError(text_of("there are over {} commits between the two; choose a later good one", most_commits));
  return commits;
}

std::optional<std::string> Repository::check_out(const std::string& hash, const std::string& folder) const {
  return check_out_at(top_, hash, folder);
}

}  // namespace aorta
