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

// Unlike `git worktree`, a clone that borrows the objects leaves no trace in the repository.
void clone_at(const std::string& source, const std::string& hash, const std::string& folder) {
  // A partial clone fetches files only for itself, and a diff is what makes it fetch them all at once.
  if (answer_of_git(source, {"config", "--get-regexp", R"(^(remote\..*\.promisor|extensions\.partialclone)$)"})) {
    const auto empty_tree = answer_of_git(source, {"hash-object", "-t", "tree", "/dev/null"}).value_or("");
    tell_git(source, {"diff", "--shortstat", "--no-ext-diff", empty_tree, hash, "--"});
  }
  tell_git(source, {"clone", "--quiet", "--shared", "--no-checkout", "--", source, folder});
  tell_git(folder, {"checkout", "--quiet", "--detach", hash});
  if (const auto missing = answer_of_git(folder, {"ls-files", "--deleted"}).value_or(""); !missing.empty())
    fail("git could not check out '{}'", abbreviate(printable(missing), 200));
  if (!is_regular_file(folder + "/.gitmodules")) return;
  // Submodules' addresses may be relative to this one.
  if (const auto origin = answer_of_git(source, {"remote", "get-url", "origin"}))
    tell_git(folder, {"remote", "set-url", "origin", *origin});
  const auto modules = answer_of_git(source, {"rev-parse", "--absolute-git-dir"}).value_or(source) + "/modules";
  const auto listed =
      run_git(folder, {"config", "-z", "--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"});
  const Regex form(R"((?s)^submodule\.(.*?)\.path\n(.*)$)");
  for (const auto& entry : split(listed.text, std::string_view("\0", 1))) {
    const auto match = form.search(entry);
    const std::string path(match ? match->groups[2].value_or("") : "");
    const auto commit =
        match ? answer_of_git(folder, {"rev-parse", "--verify", "--quiet", "HEAD:" + path}) : std::nullopt;
    if (!match || !commit) continue;
    const Strings copies{path_join(modules, match->groups[1].value_or("")), path_join(source, path)};
    const auto own = std::ranges::find_if(copies, [&](const std::string& copy) { return has_commit(copy, *commit); });
    if (own != copies.end()) clone_at(*own, *commit, path_join(folder, path));
    if (own != copies.end()) tell_git(folder, {"submodule", "--quiet", "init", "--", path});
    if (own == copies.end()) tell_git(folder, {"submodule", "--quiet", "update", "--init", "--recursive", "--", path});
  }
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

void Repository::check_out(const std::string& hash, const std::string& folder) const { clone_at(top_, hash, folder); }

}  // namespace aorta
