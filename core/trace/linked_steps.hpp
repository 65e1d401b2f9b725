#pragma once

#include <memory>

#include "core/trace/links/call_stacks.hpp"

namespace aorta {

// A few whole steps of a recording, held in memory with their links. core/explain replays them.

inline constexpr std::int32_t no_link = -1;

// A kernel or a copy.
struct LinkedWork : GpuEvent {
  Cause cause = Cause::kernel;
  std::uint32_t queue = 0;           // numbers the streams of the process, on all its devices
  std::int32_t call = no_link;       // that launched it
  std::int32_t waits_for = no_link;  // earlier work on another stream
};

// An API call that gives the GPU work, waits for it, or manages its memory.
struct LinkedCall {
  aorta_name name = 0;
  RangeMeaning meaning{};
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::uint64_t correlation = 0;
  CallSite site{};
  std::size_t first_work = 0;  // its own, or else the next that is launched
  std::size_t works = 0;
  std::int32_t waited_for = no_link;  // the work that had to end before it could return
};

// From `start_ns` until the next of these, the host is at `site`. The threads that launch work are merged into one.
struct HostStretch {
  std::int64_t start_ns = 0;
  CallSite site{};
  bool begins_with_a_frame = false;  // which is entered or left; else with an operator
};

// The steps of one process. Its calls and work begin about a step earlier, since the first step may wait for those.
struct LinkedRank {
  std::optional<std::int64_t> rank{};
  std::int64_t start_ns = 0;  // on the host
  std::int64_t end_ns = 0;
  double step_ns = 0;  // as recorded
  std::vector<LinkedCall> calls{};
  std::vector<LinkedWork> works{};  // in the order of their launches
  std::vector<HostStretch> stretches{};
  std::vector<std::pair<std::int64_t, std::int64_t>> profiler_pauses{};  // between one step's marker and the next
  std::size_t queues = 0;
};

struct LinkedSteps {
  std::unique_ptr<CallStacks> stacks;
  std::vector<LinkedRank> ranks{};
  std::size_t steps = 0;  // of each; 0 if the whole recording stands for one
};

// Which part of a process to hold.
struct HeldWindow {
  std::uint32_t process = 0;
  std::int64_t start_ns = 0;  // on the host, or on the GPU if no launches were recorded
  std::int64_t end_ns = 0;
  double step_ns = 0;
};

// It has no ranks if the windows hold more than can be kept.
LinkedSteps link_steps(const EventLog& log, Meanings& meanings, const std::vector<HeldWindow>& windows,
                       std::size_t steps);

}  // namespace aorta
