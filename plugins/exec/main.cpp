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
#include <initializer_list>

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

int explain_failed_start(const char* program) {
  const int code = errno == ENOENT ? 127 : 126;
  std::perror(program);
  return code;
}

[[noreturn]] void become(char** argv) {
  ::execvp(argv[0], argv);
  ::_exit(explain_failed_start(argv[0]));
}

// Returns the wait status.
int run(char** argv) {
  const pid_t child = ::fork();
  if (child == 0) become(argv);
  if (child < 0) return W_EXITCODE(explain_failed_start(argv[0]), 0);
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

int run_with_stop(char** stop, char** argv) {
  sigset_t awaited;
  sigset_t inherited;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) sigaddset(&awaited, signal);
  ::sigprocmask(SIG_BLOCK, &awaited, &inherited);
  const pid_t child = ::fork();
  if (child < 0) return explain_failed_start(argv[0]);
  if (child == 0) {
    ::setsid();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::sigprocmask(SIG_SETMASK, &inherited, nullptr);
    become(argv);
  }
  int status = 0;
  int passed_on = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    const int signal = ::sigwaitinfo(&awaited, nullptr);
    if (signal < 0 || signal == SIGCHLD) continue;
    if (passed_on == 0) run(stop);
    passed_on = signal;
    ::kill(child, signal);
  }
  // Once it is stopped, nsys exits 0 however the program ends.
  if (status == 0) status = W_EXITCODE(0, passed_on);
  ::sigprocmask(SIG_SETMASK, &inherited, nullptr);
  return end_as(status);
}

int split_and_run_with_stop(char** words) {
  char** divider = words;
  while (*divider != nullptr && std::strcmp(*divider, "--") != 0) ++divider;
  if (divider == words || *divider == nullptr || divider[1] == nullptr) return 2;
  *divider = nullptr;
  return run_with_stop(words, divider + 1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], before_signal_flag) == 0) return split_and_run_with_stop(argv + 2);
  const char* ending_file = std::getenv(ending_file_variable);
  if (argc < 2 || ending_file == nullptr) return 2;
  if (argc > 2 && std::strcmp(argv[1], outside_flag) == 0) return run_outside(ending_file, argv + 2);
  return run_inside(ending_file, argv + 1);
}
