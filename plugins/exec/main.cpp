#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "plugins/exec/before_signal.hpp"
#include "plugins/exec/child.hpp"
#include "plugins/exec/protocol.hpp"

namespace {

using aorta::exec::become;
using aorta::exec::end_as;
using aorta::exec::explain_failed_start;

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
  if (child == 0) become(argv);
  if (child < 0) return W_EXITCODE(explain_failed_start(argv[0]), 0);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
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

int split_and_run_with_stop(char** words) {
  char** divider = words;
  while (*divider != nullptr && std::strcmp(*divider, "--") != 0) ++divider;
  if (divider == words || *divider == nullptr || divider[1] == nullptr) return 2;
  *divider = nullptr;
  return aorta::exec::run_with_stop(words, divider + 1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], before_signal_flag) == 0) return split_and_run_with_stop(argv + 2);
  const char* ending_file = std::getenv(ending_file_variable);
  if (argc < 2 || ending_file == nullptr) return 2;
  if (argc > 2 && std::strcmp(argv[1], outside_flag) == 0) return run_outside(ending_file, argv + 2);
  return run_inside(ending_file, argv + 1);
}
