#pragma once

#include <unordered_map>

#include "core/measure/operators/tree.hpp"
#include "core/measure/timeline/events.hpp"
#include "core/recipe/window.hpp"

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
  std::uint32_t step = 0;  // how many step markers had begun
  bool is_in_step = false;
  bool is_call = false;  // else only a marker has its correlation id, and only `call_site` is known
  OperatorTree::CallSite call_site{};
};

// Pauses of the host from this length on are work of its own, and shorter ones the cost of launching.
inline constexpr std::int64_t least_host_pause_ns = 250'000;

// Follows the host's ranges a little ahead of the GPU's events, so that memory stays flat.
class Origins {
 public:
  // `operators` may be null.
  Origins(const EventLog& log, const NameTable& names, const Window& window, OperatorTree* operators);

  // Events must come in order of time. Null if the launch was not recorded.
  const Origin* find(const GpuEvent& event, std::uint32_t process);

  static bool marks_steps(std::string_view marker, const Window& window);

 private:
  struct Meaning {
    bool is_known = false;
    bool launches = false;
    bool waits = false;
    bool copies = false;
    bool marks_step = false;
    bool is_aten = false;
  };

  struct OpenRange {
    std::int64_t end_ns;
    aorta_name outermost_aten;
    OperatorTree::CallSite call_site;
  };

  struct Process {
    std::unordered_map<std::uint32_t, std::vector<OpenRange>> threads;
    std::vector<HostEvent> long_ranges;
    Origin state;  // what the next launch starts from
    std::int64_t step_end_ns = 0;
    std::uint32_t launching_thread = 0;
    // Two generations, by correlation id. The older is dropped whole.
    std::unordered_map<std::uint64_t, Origin> recent;
    std::unordered_map<std::uint64_t, Origin> older;
  };

  const Meaning& meaning_of(aorta_name name);
  void take(const HostEvent& event, Process& process);
  void take_call(const HostEvent& event, const OpenRange& enclosing, Process& process);
  void remember(const HostEvent& event, const Origin& origin, Process& process);
  static aorta_name name_pause(const HostEvent& launch, const Process& process);

  const EventLog& log_;
  const NameTable& names_;
  const Window& window_;
  OperatorTree* operators_;
  SortedLog<HostEvent>::Reader reader_;
  std::vector<Process> processes_;
  std::vector<Meaning> meanings_;
  std::deque<std::int64_t> ahead_;  // the starts of the launches that the GPU has not reached
};

}  // namespace aorta
