#pragma once

#include "core/trace/linked_steps.hpp"

namespace aorta {

// One thing that happens in a replayed step.
struct Action {
  enum class Kind : std::uint8_t {
    host,  // the host runs the program, between two calls of the GPU's runtime
    call,  // it is inside such a call
    work,  // it hands the GPU a kernel or a copy
    wait,  // it blocks until some work has ended, and then needs `ns` more
  };

  Kind kind = Kind::host;
  double ns = 0;           // as recorded, less any waiting
  double profiler_ns = 0;  // the estimated part of that which the profiler caused
  double late_ns = 0;      // by which work was held up while the driver mapped new memory
  std::int64_t start_ns = 0;
  const CallSite* site = nullptr;
  const LinkedCall* call = nullptr;  // null for the host's own time, and for work whose launch was not recorded
  const LinkedWork* work = nullptr;
  std::int32_t slot = no_link;    // numbers the work
  std::int32_t awaits = no_link;  // the slot of work that must end first, in this round of the steps or the one before
  std::int32_t collective = no_link;  // numbers those that were matched with their peers

  // `factor` scales the estimate of the profiler's cost; 0 leaves the cost in.
  double bare_ns(double factor = 1) const {
    // However large that estimate, the host keeps this share of its time.
    constexpr double least_share_left = 0.2;
    return std::max(least_share_left * ns, ns - factor * profiler_ns);
  }
};

// The typical delays of a recording. A replay that kept each recorded delay would match it, and prove nothing.
struct Delays {
  double launch_ns = 5000;    // that one launch takes the host
  double latency_ns = 2000;   // from then until an idle GPU starts it
  double gap_ns = 1300;       // between queued kernels
  double graph_gap_ns = 400;  // between those of one graph
  double wake_ns = 5000;      // from the end of awaited work until the host goes on
};

// The held steps of one rank, as a list of actions in the host's order.
struct Script {
  const LinkedRank* rank = nullptr;
  Delays delays{};
  std::vector<Action> actions{};
  std::size_t slots = 0;
};

struct Scripts {
  std::vector<Script> ranks;
  std::vector<std::size_t> members;  // how many ranks take part in each matched collective
  double steps = 1;
};

// They point into `linked`.
Scripts write_scripts(const LinkedSteps& linked);

}  // namespace aorta
