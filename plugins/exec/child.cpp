#include "plugins/exec/child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

namespace aorta::exec {
namespace {

void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

int explain_failed_start(const char* program) {
  const int code = errno == ENOENT ? 127 : 126;
  std::perror(program);
  return code;
}

void become(char** argv) {
  unblock_signals();
  ::execvp(argv[0], argv);
  ::_exit(explain_failed_start(argv[0]));
}

int end_as(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  ::prctl(PR_SET_DUMPABLE, 0);  // or its core file would replace the command's
  (void)::signal(WTERMSIG(status), SIG_DFL);
  (void)::raise(WTERMSIG(status));
  unblock_signals();
  return 128 + WTERMSIG(status);
}

}  // namespace aorta::exec
