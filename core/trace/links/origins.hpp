#pragma once

#include <set>
#include <unordered_map>

#include "core/measure/event_log.hpp"
#include "core/recipe/window.hpp"
#include "core/trace/links/call_stacks.hpp"

namespace aorta {

// How the host came to launch a kernel or a copy.
struct Origin {
  std::int64_t start_ns = 0;  // of the call
  std::int64_t end_ns = 0;
  std::int64_t pause_from_ns = 0;  // since when the process had neither launched nor waited
  std::int64_t wait_end_ns = 0;    // of its latest wait for the GPU
  std::int64_t wait_ns = 0;
  std::uint32_t waits = 0;    // so far
  aorta_name pause_name = 0;  // the range that covers a long pause
  aorta_name wait_name = 0;
  std::uint32_t step = 0;          // how many step markers had begun
  std::int64_t step_start_ns = 0;  // of the latest
  std::int64_t step_end_ns = 0;
  ServingPhase phase = ServingPhase::none;
  bool is_in_step = false;
  bool is_call = false;  // else only a marker has its correlation id, and only `call_site` is known
  bool is_graph = false;
  bool has_record = false;           // its kernel has been seen
  bool follows_lost_launch = false;  // an earlier launch has no record, so the GPU may not have been idle
  std::uint32_t launch = 0;          // how many calls had launched kernels, if this is one
  CallSite call_site{};
};

// Launches that have no kernel record, though earlier and later ones do.
struct LostLaunches {
  std::size_t launches = 0;  // that were made
  std::size_t kernels = 0;
  std::size_t graphs = 0;
  std::set<std::pair<std::uint32_t, std::uint32_t>> steps;  // by process, as Origin numbers them
};

// Pauses of the host from this length on are work of its own, and shorter ones the cost of launching.
inline constexpr std::int64_t least_host_pause_ns = 250'000;

// Follows the host's ranges a little ahead of the GPU's events, so that memory stays flat.
class Origins {
 public:
  // Without `stacks`, origins have no call site.
  Origins(const EventLog& log, Meanings& meanings, CallStacks* stacks);

  // Events must come in order of time. Null if the launch was not recorded.
  const Origin* find(const GpuEvent& event, std::uint32_t process);
  // After the last event. Follows the host to its end.
  LostLaunches finish();

 private:
  using Generation = std::unordered_map<std::uint64_t, Origin>;
  struct OpenRange {
    std::int64_t end_ns;
    aorta_name outermost_aten;
  };
  struct Process {
    std::unordered_map<std::uint32_t, std::vector<OpenRange>> threads;
    std::vector<HostEvent> long_ranges;
    Origin state;  // what the next launch starts from
    std::uint32_t launching_thread = 0;
    // Two generations, by correlation id. The older is dropped whole.
    Generation recent;
    Generation older;

    // For telling which launches were lost.
    bool is_capturing = false;
    HostEvent last_launch{};
    std::uint32_t launches = 0;
    std::uint32_t found = 0;
    std::uint32_t first_found = UINT32_MAX;
    std::uint32_t last_found = 0;
    std::int64_t most_unseen = 0;
    std::size_t kernels_without_launch = 0;
  };

  void take_next();
  void take(const HostEvent& event, std::uint32_t number);
  void take_call(const HostEvent& event, const OpenRange& enclosing, const CallSite& site, std::uint32_t number);
  void remember(const HostEvent& event, const Origin& origin, std::uint32_t number);
  void keep_if_long(const HostEvent& event, Process& process);
  void count_lost(const Generation& generation, std::uint32_t number);
  void note_record(Origin& origin, std::uint32_t number);
  static std::uint32_t number_launch(const HostEvent& event, Process& process);
  static aorta_name name_pause(const HostEvent& launch, const Process& process);

  const EventLog& log_;
  Meanings& meanings_;
  CallStacks* stacks_;
  SortedLog<HostEvent>::Reader reader_;
  std::vector<Process> processes_;
  std::deque<std::int64_t> ahead_;  // the starts of the launches that the GPU has not reached
  LostLaunches lost_;
};

}  // namespace aorta
