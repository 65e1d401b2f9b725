#include "core/measure/timeline/origins.hpp"

#include <algorithm>

namespace aorta {

namespace {

// A queue holds about a thousand launches. The two clocks may also be a little apart.
constexpr std::size_t launches_ahead = 4096;
constexpr std::size_t launches_a_generation = 32768;
// An asynchronous copy that takes this long has blocked, as one from pageable memory does.
constexpr std::int64_t blocking_copy_ns = 200'000;

}  // namespace

Origins::Origins(const EventLog& log, const NameTable& names, const Window& window, OperatorTree* operators)
    : log_(log),
      names_(names),
      window_(window),
      operators_(operators),
      reader_(log.host()),
      processes_(log.processes().size()) {}

bool Origins::marks_steps(std::string_view marker, const Window& window) {
  // PyTorch's, SGLang's and vLLM's, and what people write themselves.
  static const Regex usual(
      R"(^(?:ProfilerStep|step\[|execute_(?:\d+_)?(?:context|new)_|(?i:(?:train(?:ing)?[ _]?)?(?:step|iter(?:ation)?)[ _#:=-]*\d*$)))");
  return (window.marker ? *window.marker : usual).found_in(marker);
}

const Origins::Meaning& Origins::meaning_of(aorta_name name) {
  if (name >= meanings_.size()) meanings_.resize(name + 1);
  auto& meaning = meanings_[name];
  if (meaning.is_known) return meaning;
  const auto& text = names_.text(name);
  const bool copies = has_text(text, "Memcpy");
  meaning = {.is_known = true,
             .launches = copies || has_text(text, "Launch") || has_text(text, "Memset"),
             .waits = has_text(text, "Synchronize") || (copies && !has_text(text, "Async")),
             .copies = copies,
             .marks_step = marks_steps(text, window_),
             .is_aten = text.starts_with("aten::")};
  return meaning;
}

// The innermost range that covers most of the pause, on a thread that launches.
aorta_name Origins::name_pause(const HostEvent& launch, const Process& process) {
  const auto from = process.state.pause_from_ns;
  const HostEvent* innermost = nullptr;
  for (const auto& range : process.long_ranges) {
    if (range.thread != launch.thread && range.thread != process.launching_thread) continue;
    const auto overlap = std::min(range.end_ns, launch.start_ns) - std::max(range.start_ns, from);
    if (overlap >= (launch.start_ns - from) / 2) innermost = &range;
  }
  return innermost != nullptr ? innermost->name : 0;
}

void Origins::remember(const HostEvent& event, const Origin& origin, Process& process) {
  if (event.correlation == 0) return;
  if (process.recent.size() == launches_a_generation) {
    process.recent.swap(process.older);
    process.recent.clear();
  }
  // A runtime call and the driver call inside it share an id.
  const auto [entry, is_new] = process.recent.try_emplace(event.correlation, origin);
  if (!is_new && !entry->second.is_call) entry->second = origin;
  if (is_new) ahead_.push_back(event.start_ns);
}

void Origins::take_call(const HostEvent& event, const OpenRange& enclosing, Process& process) {
  const auto& meaning = meaning_of(event.name);
  auto& state = process.state;
  const bool launches = meaning.launches || event.role == AORTA_ROLE_LAUNCH;
  if (launches || operators_ != nullptr) {
    auto origin = state;
    origin.start_ns = event.start_ns;
    origin.end_ns = event.end_ns;
    origin.is_in_step = event.start_ns <= process.step_end_ns;
    origin.is_call = true;
    origin.call_site = enclosing.call_site;
    if (launches && event.start_ns - state.pause_from_ns >= least_host_pause_ns)
      origin.pause_name = name_pause(event, process);
    remember(event, origin, process);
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

void Origins::take(const HostEvent& event, Process& process) {
  auto& open = process.threads[event.thread];
  while (!open.empty() && open.back().end_ns <= event.start_ns) open.pop_back();
  auto range = open.empty() ? OpenRange{} : open.back();
  const auto& meaning = meaning_of(event.name);
  const bool is_step = !event.is_call && (meaning.marks_step || (event.role == AORTA_ROLE_STEP && !window_.marker));
  if (is_step && event.start_ns >= process.step_end_ns) {
    ++process.state.step;
    process.step_end_ns = event.end_ns;
  }
  if (event.is_call) {
    take_call(event, range, process);
  } else if (event.role != AORTA_ROLE_STEP) {
    range.end_ns = event.end_ns;
    if (range.outermost_aten == 0 && meaning.is_aten) range.outermost_aten = event.name;
    if (operators_ != nullptr) {
      range.call_site = operators_->enter(range.call_site, event.name, event.shapes, event.scalars);
      remember(event, {.call_site = range.call_site}, process);
    }
    open.push_back(range);
  }
  if (is_step || event.end_ns - event.start_ns < least_host_pause_ns / 2) return;
  constexpr std::size_t most_long_ranges = 256;
  auto& ranges = process.long_ranges;
  std::erase_if(ranges, [&](const HostEvent& each) { return each.end_ns <= process.state.pause_from_ns; });
  if (ranges.size() == most_long_ranges)
    ranges.erase(
        std::ranges::min_element(ranges, {}, [](const HostEvent& each) { return each.end_ns - each.start_ns; }));
  ranges.push_back(event);
}

const Origin* Origins::find(const GpuEvent& event, std::uint32_t process) {
  for (const auto* next = reader_.peek(); next != nullptr; reader_.pop(), next = reader_.peek()) {
    while (!ahead_.empty() && ahead_.front() <= event.start_ns) ahead_.pop_front();
    if (next->start_ns > event.start_ns && ahead_.size() >= launches_ahead) break;
    const auto& logged = log_.processes()[next->process];
    if (logged.counted[next->is_call ? AORTA_KIND_API_CALL : AORTA_KIND_MARKER])
      take(*next, processes_[logged.same_as]);
  }
  for (const auto* generation : {&processes_[process].recent, &processes_[process].older}) {
    if (const auto found = generation->find(event.correlation); found != generation->end()) return &found->second;
  }
  return nullptr;
}

}  // namespace aorta
