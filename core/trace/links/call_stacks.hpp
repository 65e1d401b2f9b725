#pragma once

#include <functional>
#include <map>
#include <numeric>
#include <unordered_map>

#include "core/trace/links/meanings.hpp"

namespace aorta {

// Where a thread is in its program. Frames and operators have a stack each, because a marker may begin in one function
// and end in another. The numbers are those of nodes in CallStacks, where 0 is the empty stack.
struct CallSite {
  std::uint32_t frame = 0;
  std::uint32_t op = 0;
  // In a backward pass: where and when the forward operator was called.
  std::uint32_t forward_frame = 0;
  std::uint32_t forward_op = 0;
  std::int64_t forward_ns = 0;
  std::uint32_t call = 0;  // tells apart the calls of the operator that does the work; see OperatorNode::worker
  bool is_backward = false;
  bool is_recomputed = false;  // a forward operator that runs again inside a backward one
};

// A frame, with all those that it was called from.
struct FrameNode {
  std::uint32_t parent = 0;
  aorta_name name = 0;
  aorta_name file = 0;
  std::uint32_t line = 0;
  std::uint8_t kind = AORTA_FRAME_FUNCTION;
  // The innermost of these among itself and its callers.
  std::uint32_t users = 0;
  std::uint32_t frameworks = 0;  // inside the user's
  std::uint32_t module = 0;
};

// An operator or another marker, with all those around it.
struct OperatorNode {
  std::uint32_t parent = 0;
  aorta_name name = 0;
  aorta_name shapes = 0;
  aorta_name types = 0;
  aorta_name scalars = 0;
  std::uint32_t outermost = 0;  // operator, among itself and its parents
  // The one whose inputs tell the amount of work: the outermost product or attention, or else the innermost with
  // shapes.
  std::uint32_t worker = 0;
  double flops = 0;  // of one call
};

// Follows the ranges and frames of every thread, and keeps each distinct stack once. So its memory grows with the size
// of the program, and not with the length of the recording.
class CallStacks {
 public:
  // A thread enters or leaves a frame or an operator.
  struct Turn {
    std::uint32_t process;
    std::uint32_t thread;
    std::int64_t since_ns;  // its turn before this one
    std::int64_t at_ns;
    const CallSite& before;
    const CallSite& after;
    bool is_of_a_frame;
  };
  using Listener = std::function<void(const Turn&)>;

  explicit CallStacks(Meanings& meanings) : meanings_(meanings) {}

  // It hears of each thread's turns in order, but of an end only when the thread next does something.
  void listen(Listener listener) { listener_ = std::move(listener); }
  // Events must come in order of time. Returns the site inside the event.
  const CallSite& take(const HostEvent& event, std::uint32_t process);
  // Ends what is still open.
  void finish();
  // For an operator that only a kernel's own record names.
  CallSite inside(CallSite site, aorta_name name);

  const FrameNode& frame(std::uint32_t node) const { return frames_[node]; }
  const OperatorNode& op(std::uint32_t node) const { return operators_[node]; }
  // The frame that a site counts for: in a backward pass that of the forward call, unless it runs the user's code
  // itself.
  std::uint32_t frame_of(const CallSite& site) const;
  // Empty for 0.
  const std::string& text(aorta_name name) const;

 private:
  struct Open {
    std::int64_t end_ns;
    CallSite site;                 // of a frame, only `frame` counts
    std::uint32_t first_line = 0;  // of a line: the one with which this call of its function began
  };
  struct Thread {
    std::vector<Open> frames;
    std::vector<Open> operators;
    CallSite site;
    std::int64_t now_ns = 0;
  };
  using Key = std::array<std::uint32_t, 5>;
  // Boost's is several times slower, and this is called for every event.
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return std::accumulate(key.begin(), key.end(), std::size_t{0},
                             [](std::size_t hash, std::uint32_t part) { return hash * 1'000'003 + part; });
    }
  };
  using Nodes = std::unordered_map<Key, std::uint32_t, KeyHash>;
  using ThreadId = std::pair<std::uint32_t, std::uint32_t>;  // with its process

  std::uint32_t frame_node(std::uint32_t parent, const HostEvent& event);
  std::uint32_t operator_node(std::uint32_t parent, const HostEvent& event);
  void link_passes(const HostEvent& event, std::uint32_t process, CallSite& site);
  std::uint32_t join_to_the_line_before(const HostEvent& line, Thread& thread) const;
  void leave_until(std::int64_t time_ns, ThreadId id, Thread& thread);
  void turn(std::int64_t time_ns, ThreadId id, Thread& thread, bool is_of_a_frame);

  Meanings& meanings_;
  Listener listener_;
  std::vector<FrameNode> frames_{{}};
  std::vector<OperatorNode> operators_{{}};
  Nodes known_frames_;
  Nodes known_operators_;
  std::map<ThreadId, Thread> threads_;
  std::uint32_t calls_ = 0;
  // The forward operators, by process and sequence number, in two generations. The older is dropped whole.
  std::array<std::unordered_map<std::uint64_t, CallSite>, 2> forward_;
};

}  // namespace aorta
