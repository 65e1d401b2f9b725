#pragma once

#include "core/sweep/bisect/repository.hpp"
#include "support/helper_process.hpp"

namespace aorta {

// The checkouts of a bisection's commits. They go when this does, or when aorta is killed.
class Worktrees {
 public:
  explicit Worktrees(const std::string& run_folder);

  // Says so if the commit lacks the cell's folder or a submodule. Throws if git cannot check it out.
  std::optional<std::string> check_out(const Cell& cell) const;

 private:
  Repository repository_;
  std::string folder_;
  HelperProcess janitor_;
};

std::string worktrees_folder(const std::string& run_folder);

// The janitor: waits until aorta has gone or closed the socket, and removes the folder.
int remove_worktrees_later(const std::string& folder);

}  // namespace aorta
