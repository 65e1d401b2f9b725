#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace aorta::launch {

// Asks the descendants of this process to end, in steps: its own session, then others, and daemons last. The command
// may need one in order to end well: without its agent, nsys writes no report and its program can start no process.
// Once the leader has ended, what outlasts another signal gets SIGTERM, since a shell's background jobs ignore SIGINT.
//
// A step lasts until the leader and those who got its signal have ended, or for half of the time that is left.
// `leader` is 0 once it has been reaped.
class Shutdown {
 public:
  Shutdown(int signal, std::int64_t ends_ns);

  // Takes the steps that are due, and returns when to call again.
  std::int64_t go_on(pid_t leader, std::int64_t now_ns);
  std::int64_t ends_ns() const { return ends_ns_; }

 private:
  enum class Reach : std::uint8_t { own_session, other_sessions, daemons };
  struct Step {
    Reach reach;
    int signal;
  };

  Reach reach_of(pid_t session) const;
  // False if it found nobody.
  bool take(Step step, pid_t leader);
  bool is_any_recipient_left() const;

  int signal_;
  std::int64_t ends_ns_;
  std::int64_t step_ends_ns_ = 0;
  std::vector<pid_t> daemons_;     // sessions that an orphan led, or was left in, when this began
  std::vector<Step> steps_;        // those to come
  std::vector<pid_t> recipients_;  // of the last step's signal, without those that ignore it
};

// Helpers such as a `tee` often end a moment after the command, and should get to finish.
inline constexpr std::int64_t settle_ns = 250'000'000;

}  // namespace aorta::launch
