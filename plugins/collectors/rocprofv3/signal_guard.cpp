// A library that is preloaded into the command, ahead of a rocprofv3 whose signal handling has not been reworked.
//
// Told to keep out of the program's handlers, that profiler still puts its own in place of each default action, in
// order to write its recording. That goes wrong in three ways, which this library puts right:
//
// - A program that finds a handler there leaves it alone or chokes on it. Python never raises KeyboardInterrupt.
// - A program that goes back to the default action, to die of the signal after cleaning up, loses the recording.
// - The handler waits for all children to end. A data loader's workers never do, so an abort hangs.
//
// It runs inside other people's processes, and in their signal handlers, so it uses only the C library.

#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace {

using Action = struct sigaction;

struct State {
  // The addresses of the profiler's code.
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
  int (*next_sigaction)(int, const Action*, Action*) = nullptr;
  pid_t (*next_waitpid)(pid_t, int*, int) = nullptr;
  std::array<Action, NSIG> profilers_actions{};

  bool is_the_profilers(const void* code) const {
    const auto address = reinterpret_cast<std::uintptr_t>(code);
    return address >= from && address < to;
  }
  bool is_the_profilers(const Action& action) const {
    return is_the_profilers(reinterpret_cast<const void*>(action.sa_handler));
  }
};

int note_profilers_code(dl_phdr_info* library, std::size_t /*size*/, void* data) {
  if (std::strstr(library->dlpi_name, "librocprofiler-sdk-tool.so") == nullptr) return 0;
  auto& state = *static_cast<State*>(data);
  for (int index = 0; index < library->dlpi_phnum; ++index) {
    const auto& segment = library->dlpi_phdr[index];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    state.from = library->dlpi_addr + segment.p_vaddr;
    state.to = state.from + segment.p_memsz;
  }
  return 1;
}

// Other libraries' constructors may call in before this one's has run.
State& state() {
  static constinit State known;
  if (known.next_sigaction != nullptr) return known;
  ::dl_iterate_phdr(note_profilers_code, &known);
  known.next_waitpid = reinterpret_cast<decltype(known.next_waitpid)>(::dlsym(RTLD_NEXT, "waitpid"));
  known.next_sigaction = reinterpret_cast<decltype(known.next_sigaction)>(::dlsym(RTLD_NEXT, "sigaction"));
  return known;
}

[[gnu::constructor]] void look_up_before_any_signal() { state(); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

// To the program, the profiler's handler is the default action.
extern "C" [[gnu::visibility("default")]] int sigaction(int number, const Action* wanted, Action* old) noexcept {
  auto& known = state();
  if (number != SIGINT && number != SIGQUIT && number != SIGABRT && number != SIGTERM)
    return known.next_sigaction(number, wanted, old);
  auto& profilers = known.profilers_actions[static_cast<std::size_t>(number)];
  Action now{};
  known.next_sigaction(number, nullptr, &now);
  if (known.is_the_profilers(now)) profilers = now;
  const bool wants_default = wanted != nullptr && wanted->sa_handler == SIG_DFL && known.is_the_profilers(profilers);
  const int status = known.next_sigaction(number, wants_default ? &profilers : wanted, old);
  if (status == 0 && old != nullptr && known.is_the_profilers(*old)) *old = Action{};
  return status;
}

extern "C" [[gnu::visibility("default")]] sighandler_t signal(int number, sighandler_t handler) noexcept {
  Action wanted{};
  wanted.sa_handler = handler;
  wanted.sa_flags = SA_RESTART;
  Action old{};
  return sigaction(number, &wanted, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// The children that are left get aorta's signal once their parent has gone, and write their own recordings then.
extern "C" [[gnu::visibility("default")]] pid_t waitpid(pid_t child, int* status, int options) {
  if (options != (WUNTRACED | WNOHANG) || !state().is_the_profilers(__builtin_return_address(0)))
    return state().next_waitpid(child, status, options);
  errno = ECHILD;
  return -1;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
