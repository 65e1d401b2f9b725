#include "core/trace/links/call_stacks.hpp"

#include "core/trace/operators/flops.hpp"

namespace aorta {
namespace {

// Far beyond any program. Ranges that are opened and never closed must not make a chain without end.
constexpr std::size_t deepest_stack = 1000;
constexpr std::size_t forward_operators_a_generation = 100'000;

}  // namespace

const std::string& CallStacks::text(aorta_name name) const {
  static const std::string none;
  return name != 0 ? meanings_.names().text(name) : none;
}

std::uint32_t CallStacks::frame_of(const CallSite& site) const {
  const bool runs_a_module = site.is_recomputed && frames_[site.frame].module != 0;
  return site.forward_frame != 0 && !runs_a_module ? site.forward_frame : site.frame;
}

std::uint32_t CallStacks::frame_node(std::uint32_t parent, const HostEvent& event) {
  const auto [entry, is_new] =
      known_frames_.try_emplace({parent, event.name, event.file(), event.number, event.role}, frames_.size());
  const auto index = entry->second;
  if (!is_new) return index;
  const auto caller = frames_[parent];
  const auto owner = meanings_.owner_of(event);
  // A comprehension or a lambda is a part of the function that holds it.
  const auto& name = text(event.name);
  const bool is_a_part = name.starts_with('<') && name != "<module>" && frames_[caller.users].file == event.file();
  const bool is_users = owner == Owner::user && !is_a_part;
  frames_.push_back({parent, event.name, event.file(), event.number, event.role, is_users ? index : caller.users,
                     owner == Owner::framework ? index : (is_users ? 0 : caller.frameworks),
                     event.role == AORTA_FRAME_MODULE ? index : caller.module});
  return index;
}

std::uint32_t CallStacks::operator_node(std::uint32_t parent, const HostEvent& event) {
  const auto [entry, is_new] =
      known_operators_.try_emplace({parent, event.name, event.shapes, event.types, event.scalars}, operators_.size());
  const auto index = entry->second;
  if (!is_new) return index;
  const auto outer = operators_[parent];
  const bool is_operator =
      event.role == AORTA_ROLE_OPERATOR || event.role == AORTA_ROLE_BACKWARD || meanings_.of(event).is_aten;
  const bool is_worker = event.shapes != 0 && operators_[outer.worker].flops == 0;
  operators_.push_back({parent, event.name, event.shapes, event.types, event.scalars,
                        outer.outermost == 0 && is_operator ? index : outer.outermost, is_worker ? index : outer.worker,
                        is_worker ? operator_flops(text(event.name), text(event.shapes), text(event.scalars)) : 0});
  return index;
}

CallSite CallStacks::inside(CallSite site, aorta_name name) {
  site.op = operator_node(site.op, {.name = name, .role = AORTA_ROLE_OPERATOR, .kind = HostEvent::Kind::marker});
  return site;
}

// Operators that run inside a backward pass have sequence numbers of their own, and so have their backward ones.
void CallStacks::link_passes(const HostEvent& event, std::uint32_t process, CallSite& site) {
  const bool is_nested = site.is_backward;
  const auto key = std::uint64_t{process} << 33U | std::uint64_t{is_nested} << 32U | event.number;
  if (event.role != AORTA_ROLE_BACKWARD) {
    site.is_recomputed |= is_nested && meanings_.of(event).is_aten;
    if (forward_[0].size() == forward_operators_a_generation) forward_[1] = std::exchange(forward_[0], {});
    forward_[0][key] = {.frame = site.frame, .op = site.op, .forward_ns = event.start_ns};
    return;
  }
  site.is_backward = true;
  for (const auto& generation : forward_) {
    const auto found = generation.find(key);
    if (found == generation.end()) continue;
    site.forward_frame = found->second.frame;
    site.forward_op = found->second.op;
    site.forward_ns = found->second.forward_ns;
    return;
  }
}

void CallStacks::turn(std::int64_t time_ns, ThreadId id, Thread& thread, bool is_of_a_frame) {
  auto site = thread.operators.empty() ? CallSite() : thread.operators.back().site;
  site.frame = thread.frames.empty() ? 0 : thread.frames.back().site.frame;
  time_ns = std::max(time_ns, thread.now_ns);
  if (listener_) listener_({id.first, id.second, thread.now_ns, time_ns, thread.site, site, is_of_a_frame});
  thread.site = site;
  thread.now_ns = time_ns;
}

// A recorder ends the range of one line before it opens that of the next, and that moment would seem to be the
// caller's. So the earlier line is made to last until this one. Returns the line with which their call began.
std::uint32_t CallStacks::join_to_the_line_before(const HostEvent& line, Thread& thread) const {
  // The gap is mostly under a microsecond, but the thread may lose its processor in it.
  constexpr std::int64_t longest_gap_ns = 250'000;
  // Going back to the first line may be a new call, and then the time before it really is the caller's.
  constexpr std::int64_t longest_gap_before_the_first_line_ns = 10'000;
  const auto ended =
      std::ranges::find_if(thread.frames, [&](const Open& open) { return open.end_ns <= line.start_ns; });
  if (ended == thread.frames.end()) return line.number;
  const auto& before = frames_[ended->site.frame];
  const auto longest_ns = line.number == ended->first_line ? longest_gap_before_the_first_line_ns : longest_gap_ns;
  if (before.kind != AORTA_FRAME_LINE || before.name != line.name || before.file != line.file() ||
      line.start_ns - ended->end_ns >= longest_ns)
    return line.number;
  ended->end_ns = line.start_ns;
  return ended->first_line;
}

void CallStacks::leave_until(std::int64_t time_ns, ThreadId id, Thread& thread) {
  const auto end_of = [](const std::vector<Open>& stack) { return stack.empty() ? INT64_MAX : stack.back().end_ns; };
  for (;;) {
    const bool is_of_a_frame = end_of(thread.frames) < end_of(thread.operators);
    auto& stack = is_of_a_frame ? thread.frames : thread.operators;
    if (stack.empty() || stack.back().end_ns > time_ns) return;
    const auto end_ns = stack.back().end_ns;
    stack.pop_back();
    turn(end_ns, id, thread, is_of_a_frame);
  }
}

const CallSite& CallStacks::take(const HostEvent& event, std::uint32_t process) {
  const ThreadId id{process, event.thread};
  auto& thread = threads_[id];
  const bool is_a_line = event.is_frame() && event.role == AORTA_FRAME_LINE;
  const auto first_line = is_a_line ? join_to_the_line_before(event, thread) : 0;
  leave_until(event.start_ns, id, thread);
  auto& stack = event.is_frame() ? thread.frames : thread.operators;
  if (event.is_call() || (!event.is_frame() && event.role == AORTA_ROLE_STEP) || stack.size() == deepest_stack)
    return thread.site;
  auto site = thread.site;
  if (event.is_frame()) {
    site.frame = frame_node(site.frame, event);
  } else {
    site.op = operator_node(site.op, event);
    if (operators_[site.op].worker == site.op) site.call = ++calls_;
    if (event.number != 0) link_passes(event, process, site);
  }
  stack.push_back({event.end_ns, site, first_line});
  turn(event.start_ns, id, thread, event.is_frame());
  return thread.site;
}

void CallStacks::finish() {
  for (auto& [id, thread] : threads_) leave_until(INT64_MAX, id, thread);
}

}  // namespace aorta
