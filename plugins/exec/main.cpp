#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "plugins/exec/protocol.hpp"

namespace {

void unescape(char* word) {
  char* out = word;
  for (const char* in = word; *in != '\0'; ++in) {
    if (*in != '%') {
      *out++ = *in;
    } else if (in[1] != '\0' && in[2] != '\0') {
      const std::array<char, 3> digits{in[1], in[2], '\0'};
      *out++ = static_cast<char>(std::strtol(digits.data(), nullptr, 16));
      in += 2;
    }
  }
  *out = '\0';
}

// Returns the wait status.
int run(char** argv) {
  const pid_t child = ::fork();
  if (child == 0) ::execvp(argv[0], argv);
  if (child <= 0) {
    const int code = errno == ENOENT ? 127 : 126;
    std::perror(argv[0]);
    if (child == 0) ::_exit(code);
    return W_EXITCODE(code, 0);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

int end_as(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  ::prctl(PR_SET_DUMPABLE, 0);  // or its core file would replace the command's
  (void)::signal(WTERMSIG(status), SIG_DFL);
  (void)::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

int run_outside(const char* ending_file, char** argv) {
  const int of_launcher = run(argv);
  int of_command = 0;
  const bool is_known = ::read(::open(ending_file, O_RDONLY), &of_command, sizeof of_command) == sizeof of_command;
  return end_as(is_known && of_command != 0 ? of_command : of_launcher);
}

int run_inside(const char* ending_file, char** argv) {
  const int file = ::open(ending_file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  ::unsetenv(ending_file_variable);
  for (char** word = argv; *word != nullptr; ++word) unescape(*word);
  const int status = run(argv);
  return ::write(file, &status, sizeof status) == sizeof status ? 0 : end_as(status);
}

}  // namespace

int main(int argc, char** argv) {
  const char* ending_file = std::getenv(ending_file_variable);
  if (argc < 2 || ending_file == nullptr) return 2;
  if (argc > 2 && std::strcmp(argv[1], outside_flag) == 0) return run_outside(ending_file, argv + 2);
  return run_inside(ending_file, argv + 1);
}
