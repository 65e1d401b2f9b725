#pragma once

#include "core/sweep/bisect/commits.hpp"

namespace aorta {

// The git repository around the working directory. Nothing here changes its files, branches or settings.
class Repository {
 public:
  // Throws if there is none, or no git.
  Repository();

  const std::string& top() const { return top_; }
  // The working directory, relative to the top.
  const std::string& below_top() const { return below_top_; }
  // The whole hash. Throws if the text names no commit.
  std::string resolve(const std::string& revision) const;
  // Throws unless `good` is an ancestor of `bad`.
  std::vector<Commit> commits_between(const std::string& good, const std::string& bad) const;
  // Makes `folder` a work tree of the commit, with its submodules. Says so if the commit names one that cannot be
  // fetched. Throws with git's message on any other failure.
  std::optional<std::string> check_out(const std::string& hash, const std::string& folder) const;

 private:
  std::string top_;
  std::string below_top_;
};

}  // namespace aorta
