#pragma once

namespace aorta {

// From here on SIGINT, SIGTERM and SIGHUP are counted instead of ending the process.
void catch_interrupts();
int interrupt_count();
int last_interrupt_signal();

// Thrown to leave a sweep early. Not an Error, so that no handler of failures swallows it.
struct Interrupted {};
void throw_if_interrupted();

enum class Wait { ready, timed_out, interrupted };
// Waits for poll `events` on `fd`, or for interrupt_count() to pass `interrupts_seen`.
Wait wait_for(int fd, short events, double seconds, int interrupts_seen);

}  // namespace aorta
