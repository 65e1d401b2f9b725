#include "core/sweep/bisect/repository.hpp"

#include <cstdlib>

#include "core/trial/launcher/client.hpp"
#include "support/console.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_commits = 200'000;

ToolOutput run_git(const std::string& folder, Strings words) {
  constexpr double an_hour = 3600;
  words.insert(words.begin(), {"git", "--no-optional-locks", "-C", folder});
  auto output = run_long_tool(words, an_hour).value_or(ToolOutput{-1, "git did not end within an hour"});
  output.text = trim(output.text);
  return output;
}

// The last line of what it prints, since warnings come first.
std::optional<std::string> answer_of_git(const std::string& folder, const Strings& words) {
  const auto output = run_git(folder, words);
  return output.exit_code == 0 ? std::optional(output.text.substr(output.text.rfind('\n') + 1)) : std::nullopt;
}

void tell_git(const std::string& folder, const Strings& words) {
  if (const auto output = run_git(folder, words); output.exit_code != 0)
    fail("`git {}` failed: {}", shell_words(words), abbreviate(printable(output.text), 500));
}

bool has_commit(const std::string& repository, const std::string& hash) {
  return path_exists(repository) && answer_of_git(repository, {"cat-file", "-e", hash + "^{commit}"});
}

// The rules of a sparse checkout belong to one work tree. `git worktree add` copies them too.
void copy_own_settings(const std::string& from, const std::string& to) {
  for (const char* name : {"info/sparse-checkout", "config.worktree"}) {
    if (const auto text = try_read_file(path_join(from, name), SIZE_MAX)) write_file(path_join(to, name), *text);
  }
  for (const char* key : {"core.worktree", "core.bare"}) {
    if (path_exists(to + "/config.worktree")) run_git(to, {"config", "--file", "config.worktree", "--unset-all", key});
  }
}

// Makes `folder` a further work tree of the repository at `source`, in the layout that `git worktree add` makes (see
// gitrepository-layout). It thus has the repository's own objects, filters, credentials and remotes. But its records
// stay in the folder, so the repository does not list it, and there is nothing to prune after a kill.
void link_work_tree(const std::string& source, const std::string& folder) {
  const auto own = answer_of_git(source, {"rev-parse", "--absolute-git-dir"}).value_or(source);
  const auto common = answer_of_git(source, {"rev-parse", "--git-common-dir"}).value_or(own);
  const auto records = folder + "/.git";
  make_folders(records + "/info");
  write_file(records + "/commondir", real_path(common.starts_with('/') ? common : path_join(source, common)) + "\n");
  write_file(records + "/HEAD", "ref: refs/heads/aorta-has-no-commit-yet\n");
  if (is_folder(own + "/reftable")) make_folders(records + "/reftable");
  copy_own_settings(own, records);
}

void check_out_at(const std::string& source, const std::string& hash, const std::string& folder);

// One that the user has checked out is linked in the same way. Any other is cloned.
void check_out_submodules(const std::string& source, const std::string& folder) {
  const auto modules = answer_of_git(source, {"rev-parse", "--absolute-git-dir"}).value_or(source) + "/modules";
  const auto listed =
      run_git(folder, {"config", "-z", "--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"});
  const Regex form(R"((?s)^submodule\.(.*?)\.path\n(.*)$)");
  for (const auto& entry : split(listed.text, std::string_view("\0", 1))) {
    const auto match = form.search(entry);
    const std::string path(match ? match->groups[2].value_or("") : "");
    const auto commit =
        match ? answer_of_git(folder, {"rev-parse", "--verify", "--quiet", "HEAD:" + path}) : std::nullopt;
    if (!match || !commit || !is_folder(path_join(folder, path))) continue;
    const Strings copies{path_join(source, path), path_join(modules, match->groups[1].value_or(""))};
    const auto own = std::ranges::find_if(copies, [&](const std::string& copy) { return has_commit(copy, *commit); });
    if (own != copies.end()) check_out_at(*own, *commit, path_join(folder, path));
    // Not --init, which would write into the user's configuration.
    if (own == copies.end())
      tell_git(folder, {"-c", "submodule.active=.", "submodule", "--quiet", "update", "--recursive", "--", path});
  }
}

void check_out_at(const std::string& source, const std::string& hash, const std::string& folder) {
  link_work_tree(source, folder);
  // A file monitor would outlive the folder, and submodules are seen to below.
  tell_git(folder,
           {"-c", "core.fsmonitor=false", "checkout", "--quiet", "--no-recurse-submodules", "--detach", hash, "--"});
  if (const auto missing = answer_of_git(folder, {"ls-files", "--deleted"}).value_or(""); !missing.empty())
    fail("git could not check out '{}'", abbreviate(printable(missing), 200));
  if (is_regular_file(folder + "/.gitmodules")) check_out_submodules(source, folder);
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
        abbreviate(printable(run_git(".", {"rev-parse", "--show-toplevel"}).text), 300));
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

void Repository::check_out(const std::string& hash, const std::string& folder) const {
  check_out_at(top_, hash, folder);
}

}  // namespace aorta
