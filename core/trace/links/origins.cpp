#include "core/trace/links/origins.hpp"

#include <algorithm>

namespace aorta {

namespace {

// A queue holds about a thousand launches. The two clocks may also be a little apart.
constexpr std::size_t launches_ahead = 4096;
constexpr std::size_t launches_a_generation = 32768;
// An asynchronous copy that takes this long has blocked, as one from pageable memory does.
constexpr std::int64_t blocking_copy_ns = 200'000;

}  // namespace

Origins::Origins(const EventLog& log, Meanings& meanings, CallStacks* stacks)
    : log_(log), meanings_(meanings), stacks_(stacks), reader_(log.host()), processes_(log.processes().size()) {}

// The innermost range that covers most of the pause, on a thread that launches. A marker says more than a frame.
aorta_name Origins::name_pause(const HostEvent& launch, const Process& process) {
  const auto from = process.state.pause_from_ns;
  const HostEvent* innermost = nullptr;
  for (const auto& range : process.long_ranges) {
    if (range.thread != launch.thread && range.thread != process.launching_thread) continue;
    const auto overlap = std::min(range.end_ns, launch.start_ns) - std::max(range.start_ns, from);
    const bool says_less = range.is_frame() && innermost != nullptr && !innermost->is_frame() &&
                           innermost->end_ns - innermost->start_ns < 2 * overlap;
    if (overlap >= (launch.start_ns - from) / 2 && !says_less) innermost = &range;
  }
  return innermost != nullptr ? innermost->name : 0;
}

void Origins::remember(const HostEvent& event, const Origin& origin, std::uint32_t number) {
  auto& process = processes_[number];
  if (event.correlation == 0) return;
  if (process.recent.size() == launches_a_generation) {
    count_lost(process.older, number);
    process.recent.swap(process.older);
    process.recent.clear();
  }
  // A runtime call and the driver call inside it share an id.
  const auto [entry, is_new] = process.recent.try_emplace(event.correlation, origin);
  if (!is_new && !entry->second.is_call) entry->second = origin;
  if (is_new) ahead_.push_back(event.start_ns);
}

// 0 unless the call is sure to have a kernel record of its own.
std::uint32_t Origins::number_launch(const HostEvent& event, Process& process) {
  const auto outer = std::exchange(process.last_launch, event);
  if (outer.thread != event.thread || event.start_ns >= outer.end_ns)
    return process.is_capturing ? 0 : ++process.launches;
  // Of a runtime call and the driver call inside it, either may have the kernel's id.
  const auto entry = process.recent.find(outer.correlation);
  if (outer.correlation != event.correlation && entry != process.recent.end() &&
      std::exchange(entry->second.launch, 0) != 0)
    --process.launches;
  return 0;
}

void Origins::take_call(const HostEvent& event, const OpenRange& enclosing, const CallSite& site,
                        std::uint32_t number) {
  auto& process = processes_[number];
  const auto meaning = meanings_.of(event);
  auto& state = process.state;
  const bool launches = meaning.launches;
  process.is_capturing = meaning.begins_capture || (process.is_capturing && !meaning.ends_capture);
  if (launches || stacks_ != nullptr) {
    auto origin = state;
    origin.start_ns = event.start_ns;
    origin.end_ns = event.end_ns;
    origin.is_in_step = event.start_ns <= state.step_end_ns;
    origin.is_call = true;
    origin.is_graph = meaning.launches_graph;
    origin.call_site = site;
    if (meaning.launches_kernels && event.correlation != 0) origin.launch = number_launch(event, process);
    if (launches && event.start_ns - state.pause_from_ns >= least_host_pause_ns)
      origin.pause_name = name_pause(event, process);
    remember(event, origin, number);
  }
  const auto length = event.end_ns - event.start_ns;
  // A thread that only watches, as NCCL's do, waits without holding up the launches.
  const bool waits = (meaning.waits || (meaning.copies && length >= blocking_copy_ns)) &&
                     (launches || event.thread == process.launching_thread || enclosing.outermost_aten != 0 ||
                      event.start_ns >= state.pause_from_ns) &&
                     event.start_ns >= state.wait_end_ns;
  if (waits) {
    // A blocking copy and the synchronisation that follows it are one wait.
    const bool continues = state.pause_from_ns == state.wait_end_ns && !launches && state.waits > 0;
    state.wait_ns = length + (continues ? state.wait_ns : 0);
    state.wait_end_ns = event.end_ns;
    state.wait_name = enclosing.outermost_aten != 0 ? enclosing.outermost_aten : event.name;
    state.waits += continues ? 0 : 1;
  }
  if (launches) process.launching_thread = event.thread;
  if (launches || waits) state.pause_from_ns = std::max(state.pause_from_ns, event.end_ns);
}

void Origins::take(const HostEvent& event, std::uint32_t number) {
  auto& process = processes_[number];
  const auto site = stacks_ != nullptr ? stacks_->take(event, number) : CallSite();
  if (event.is_frame()) return keep_if_long(event, process);
  auto& open = process.threads[event.thread];
  while (!open.empty() && open.back().end_ns <= event.start_ns) open.pop_back();
  auto range = open.empty() ? OpenRange{} : open.back();
  const auto meaning = meanings_.of(event);
  auto& state = process.state;
  if (meaning.marks_step && event.start_ns >= state.step_end_ns) {
    ++state.step;
    state.step_start_ns = event.start_ns;
    state.step_end_ns = event.end_ns;
    state.phase = ServingPhase::none;
  }
  if (meaning.phase != ServingPhase::none && event.start_ns < state.step_end_ns) state.phase = meaning.phase;
  if (event.is_call()) {
    take_call(event, range, site, number);
  } else if (event.role != AORTA_ROLE_STEP) {
    range.end_ns = event.end_ns;
    if (range.outermost_aten == 0 && meaning.is_aten) range.outermost_aten = event.name;
    if (stacks_ != nullptr) remember(event, {.call_site = site}, number);
    open.push_back(range);
  }
  if (!meaning.marks_step) keep_if_long(event, process);
}

void Origins::keep_if_long(const HostEvent& event, Process& process) {
  if (event.end_ns - event.start_ns < least_host_pause_ns / 2) return;
  if (event.is_frame() && meanings_.owner_of(event) == Owner::plumbing) return;
  constexpr std::size_t most_long_ranges = 256;
  auto& ranges = process.long_ranges;
  std::erase_if(ranges, [&](const HostEvent& each) { return each.end_ns <= process.state.pause_from_ns; });
  if (ranges.size() == most_long_ranges)
    ranges.erase(
        std::ranges::min_element(ranges, {}, [](const HostEvent& each) { return each.end_ns - each.start_ns; }));
  ranges.push_back(event);
}

void Origins::take_next() {
  const auto& event = *reader_.peek();
  if (log_.counts(event)) take(event, log_.processes()[event.process].same_as);
  reader_.pop();
}

void Origins::note_record(Origin& origin, std::uint32_t number) {
  auto& process = processes_[number];
  origin.follows_lost_launch = false;
  if (std::exchange(origin.has_record, true) || origin.launch == 0) return;
  process.first_found = std::min(process.first_found, origin.launch);
  process.last_found = std::max(process.last_found, origin.launch);
  const auto unseen = std::int64_t{origin.launch} - ++process.found;
  // With several devices, earlier launches may be queued on another.
  origin.follows_lost_launch = unseen > process.most_unseen && log_.processes()[number].sole_device != AORTA_NO_DEVICE;
  process.most_unseen = std::max(process.most_unseen, unseen);
}

const Origin* Origins::find(const GpuEvent& event, std::uint32_t process) {
  for (const HostEvent* next = nullptr; (next = reader_.peek()) != nullptr; take_next()) {
    while (!ahead_.empty() && ahead_.front() <= event.start_ns) ahead_.pop_front();
    if (next->start_ns > event.start_ns && ahead_.size() >= launches_ahead) break;
  }
  auto& own = processes_[process];
  for (auto* generation : {&own.recent, &own.older}) {
    const auto found = generation->find(event.correlation);
    if (found == generation->end()) continue;
    note_record(found->second, process);
    return &found->second;
  }
  own.kernels_without_launch += !event.is_copy && own.found > 0 ? 1 : 0;
  return nullptr;
}

void Origins::count_lost(const Generation& generation, std::uint32_t number) {
  const auto& process = processes_[number];
  const bool none_was_skipped = process.found > 0 && process.last_found == process.found;
  if (none_was_skipped) return;
  for (const auto& [correlation, origin] : generation) {
    if (origin.has_record || origin.launch == 0) continue;
    // Some profilers give a graph's kernels other ids than its launch. A recording may also hold graphs and nothing
    // else.
    const bool is_amid_records = origin.launch > process.first_found && origin.launch < process.last_found;
    if (process.kernels_without_launch > 0 || !(is_amid_records || (origin.is_graph && process.found == 0))) continue;
    ++(origin.is_graph ? lost_.graphs : lost_.kernels);
    lost_.steps.emplace(number, origin.step);
  }
}

LostLaunches Origins::finish() {
  while (stacks_ != nullptr && reader_.peek() != nullptr) take_next();
  if (stacks_ != nullptr) stacks_->finish();
  for (std::uint32_t number = 0; number < processes_.size(); ++number) {
    count_lost(processes_[number].older, number);
    count_lost(processes_[number].recent, number);
    lost_.launches += processes_[number].launches;
  }
  return std::move(lost_);
}

}  // namespace aorta
