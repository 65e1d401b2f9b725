#include "core/sweep/bisect/worktrees.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/trial/disk_watch.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

constexpr std::string_view worktrees_name = ".worktrees";
// `pkill -9 aorta` must not match it.
constexpr const char* janitor_name = "tree-janitor";

}  // namespace

std::string worktrees_folder(const std::string& run_folder) {
  return path_join(absolute_path(run_folder), worktrees_name);
}

Worktrees::Worktrees(const std::string& run_folder)
    : folder_(worktrees_folder(run_folder)), janitor_("/proc/self/exe", {janitor_name, "__janitor", folder_}) {
  remove_tree(folder_);  // as a power cut leaves it
  make_folders(folder_);
}

std::optional<std::string> Worktrees::check_out(const Cell& cell) const {
  DiskWatch disks({folder_, repository_.top()});
  std::optional<std::string> problem;
  try {
    problem = repository_.check_out(SuspectCommits::revision_of(cell), path_join(folder_, cell.name));
  } catch (const Error& error) {
    // That says nothing of the commit, so it must not be skipped for it.
    disks.throw_if_one_filled(error.what());
    fail("the commit {} cannot be checked out: {}\nOnce that is put right, the same command goes on from here.",
         cell.name, error.what());
  }
  if (problem) disks.throw_if_one_filled(*problem);
  if (problem || is_folder(cell.folder)) return problem;
  return text_of("this commit has no folder {}, in which aorta was started", repository_.below_top());
}

int remove_worktrees_later(const std::string& folder) {
  if (base_name(folder) != worktrees_name) return exit_usage;
  ::prctl(PR_SET_NAME, janitor_name);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) (void)std::signal(signal, SIG_IGN);
  for (char byte = 0; ::read(helper_socket, &byte, 1) > 0;) continue;
  // A resumed bisection may want the name at once, and a build that is being killed may still write.
  const auto doomed = text_of("{}-{}", folder, ::getpid());
  if (std::rename(folder.c_str(), doomed.c_str()) != 0) return exit_ok;
  for (int attempts_left = 20;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    try {
      remove_tree(doomed);
      return exit_ok;
    } catch (const Error&) {
      if (--attempts_left == 0) throw;
    }
  }
}

}  // namespace aorta
