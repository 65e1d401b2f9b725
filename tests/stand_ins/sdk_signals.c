/* Stands in for the signal handling of rocprofiler-sdk's tool library, which the profiler preloads into the command.
 * It behaves as ROCm 7.0's was seen to or, with REWORKED, as AMD's later source reads. Its recording has one kernel. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int (*Sigaction)(int, const struct sigaction*, struct sigaction*);

#ifdef REWORKED
const char* const message_of_the_rework = "signal worker: finalizing";
#endif
static struct sigaction chained[NSIG];
static pid_t command;

/* The real one reads its settings once, before main. Bash's own getenv knows nothing yet by then. */
static int wraps_handlers(void) {
  const char* setting = getenv("ROCPROF_SIGNAL_HANDLERS");
  return setting == NULL || strcmp(setting, "0") != 0 || strcmp(program_invocation_short_name, "bash") == 0;
}

static int is_handled(int number) {
  return number == SIGINT || number == SIGQUIT || number == SIGABRT || number == SIGTERM;
}

static void write_recording(void) {
  FILE* file = getpid() == command ? fopen(getenv("STAND_IN_RECORDING"), "w") : NULL;
  if (file == NULL) return;
  (void)fputs("Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n2,\"serve\",1000,3000\n", file);
  (void)fclose(file);
}

static void wait_for_children(void) {
  while (waitpid(-1, NULL, WUNTRACED | WNOHANG) == 0) usleep(100000);
}

static void handle(int number) {
#ifdef REWORKED
  write_recording();
  if (chained[number].sa_handler != SIG_DFL) {
    chained[number].sa_handler(number);
    return;
  }
#else
  wait_for_children();
  usleep(200000); /* writing takes a while */
  write_recording();
  while (chained[number].sa_handler != SIG_DFL || (wraps_handlers() && number == SIGABRT)) pause();
#endif
  (void)raise(number);
}

static int install(int number, struct sigaction* old) {
  const struct sigaction own = {.sa_handler = handle, .sa_flags = (int)SA_RESETHAND};
  return ((Sigaction)dlsym(RTLD_NEXT, "sigaction"))(number, &own, old);
}

int sigaction(int number, const struct sigaction* wanted, struct sigaction* old) {
  if (!is_handled(number) || !wraps_handlers()) return ((Sigaction)dlsym(RTLD_NEXT, "sigaction"))(number, wanted, old);
  if (old != NULL) *old = chained[number];
  if (wanted != NULL) chained[number] = *wanted;
  return install(number, NULL);
}

__attribute__((constructor)) static void start(void) {
  command = getpid();
  (void)atexit(write_recording);
#ifdef REWORKED
  if (!wraps_handlers()) return;
#endif
  for (int number = 1; number < NSIG; ++number) {
    if (is_handled(number)) install(number, NULL);
  }
}
