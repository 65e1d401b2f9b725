// A library that is preloaded into the command, ahead of a rocprofv3 whose signal handling has not been reworked.
//
// Told to keep out of the program's handlers, that profiler still puts its own in place of each default action, in
// order to write its recording. That goes wrong in several ways, which this library puts right:
//
// - A program that finds a handler there leaves it alone or chokes on it. Python never raises KeyboardInterrupt.
// - A program that goes back to the default action, to die of the signal after cleaning up, loses the recording.
// - So does a second signal while it writes, as when a launcher passes on one that its workers got too.
// - The handler waits for all children to end. A data loader's workers never do, so an abort hangs.
// - Under bash, which has a getenv of its own, the profiler never hears that it should keep out.
//
// It runs inside other people's processes, and in their signal handlers, so it uses only the C library.

#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace {

using Action = struct sigaction;
using Main = int (*)(int, char**, char**);

constexpr std::array guarded_signals{SIGINT, SIGQUIT, SIGABRT, SIGTERM};

struct State {
  // The addresses of the profiler's code.
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
  int (*real_sigaction)(int, const Action*, Action*) = nullptr;  // the C library's, past the profiler's
  pid_t (*real_waitpid)(pid_t, int*, int) = nullptr;
  Main main = nullptr;
  std::array<void (*)(int, siginfo_t*, void*), NSIG> profilers_handlers{};
  std::atomic<pid_t> writer = 0;  // the process, once it has begun to write

  bool is_the_profilers(const void* code) const {
    const auto address = reinterpret_cast<std::uintptr_t>(code);
    return address >= from && address < to;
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

// Filled in at the first call, which comes before main and may be from another library's constructor.
State& state() {
  static constinit State known;
  if (known.real_sigaction != nullptr) return known;
  ::dl_iterate_phdr(note_profilers_code, &known);
  known.real_waitpid = reinterpret_cast<decltype(known.real_waitpid)>(::dlsym(RTLD_NEXT, "waitpid"));
  known.real_sigaction = reinterpret_cast<decltype(known.real_sigaction)>(::dlsym(RTLD_NEXT, "__sigaction"));
  return known;
}

// What stands for the default action: have the profiler write, once, and then die of the signal.
void write_and_die(int number, siginfo_t* info, void* context) {
  auto& known = state();
  if (known.writer.exchange(::getpid()) == ::getpid()) return;
  known.profilers_handlers[static_cast<std::size_t>(number)](number, info, context);
  const Action default_action{};
  known.real_sigaction(number, &default_action, nullptr);
  (void)std::raise(number);
}

Action guarded_default() {
  Action action{};
  action.sa_sigaction = write_and_die;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  return action;
}

// The profiler sets its handlers just before it calls this.
int guard_and_run_main(int count, char** arguments, char** environment) {
  auto& known = state();
  const auto guarded = guarded_default();
  for (const int number : guarded_signals) {
    Action now{};
    known.real_sigaction(number, nullptr, &now);
    if (!known.is_the_profilers(reinterpret_cast<const void*>(now.sa_sigaction))) continue;
    known.profilers_handlers[static_cast<std::size_t>(number)] = now.sa_sigaction;
    known.real_sigaction(number, &guarded, nullptr);
  }
  return known.main(count, arguments, environment);
}

}  // namespace

// These replace functions of the C library, and so have its names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

extern "C" [[gnu::visibility("default")]] int __libc_start_main(Main main, int count, char** arguments, void* init,
                                                                void* fini, void* loaders_fini, void* stack_end) {
  state().main = main;
  const auto next = reinterpret_cast<decltype(&__libc_start_main)>(::dlsym(RTLD_NEXT, "__libc_start_main"));
  return next(guard_and_run_main, count, arguments, init, fini, loaders_fini, stack_end);
}

// To the program, write_and_die is the default action.
extern "C" [[gnu::visibility("default")]] int sigaction(int number, const Action* wanted, Action* old) noexcept {
  auto& known = state();
  const auto guarded = guarded_default();
  const bool is_guarded =
      number > 0 && number < NSIG && known.profilers_handlers[static_cast<std::size_t>(number)] != nullptr;
  const bool wants_default = is_guarded && wanted != nullptr && wanted->sa_handler == SIG_DFL;
  const int status = known.real_sigaction(number, wants_default ? &guarded : wanted, old);
  if (status == 0 && old != nullptr && old->sa_sigaction == write_and_die) *old = Action{};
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
    return state().real_waitpid(child, status, options);
  errno = ECHILD;
  return -1;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
