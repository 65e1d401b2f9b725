#include "core/trace/linked_steps.hpp"

#include <map>
#include <set>

#include "core/trace/links/dependencies.hpp"

namespace aorta {
namespace {

// About 120 MB. Windows are chosen to be far smaller, unless one step is this large.
constexpr std::size_t most_held_events = 1'500'000;

struct ThreadStretch : HostStretch {
  std::uint32_t thread;
};

// What is gathered of one process while the logs are read.
struct Gathering {
  HeldWindow window;
  std::int64_t context_ns = 0;  // from when calls are kept
  LinkedRank rank{};
  std::vector<std::uint32_t> threads_of_calls{};
  std::vector<ThreadStretch> stretches{};
  std::map<std::uint32_t, CallSite> first_sites{};  // of each thread, as the window opens
  std::optional<std::uint32_t> marking_thread{};
  std::int64_t marker_end_ns = 0;
  std::vector<GpuEvent> works{};
  std::vector<aorta_wait> waits{};
};

class Linker {
 public:
  Linker(const EventLog& log, Meanings& meanings, const std::vector<HeldWindow>& windows, std::size_t steps)
      : log_(log), meanings_(meanings), linked_{std::make_unique<CallStacks>(meanings), {}, steps} {
    for (const auto& window : windows) {
      const auto step_ns =
          (window.end_ns - window.start_ns) / static_cast<std::int64_t>(std::max<std::size_t>(steps, 1));
      gatherings_.try_emplace(window.process, Gathering{window, window.start_ns - step_ns});
      last_ns_ = std::max(last_ns_, window.end_ns);
    }
  }

  LinkedSteps link() && {
    read_host();
    read_gpu();
    for (SortedLog<WaitEvent>::Reader reader(log_.waits()); reader.peek() != nullptr; reader.pop()) {
      const auto& [wait, process] = *reader.peek();
      auto* own = gathering_of(process);
      if (own != nullptr && wait.start_ns >= own->context_ns && wait.start_ns < own->window.end_ns)
        own->waits.push_back(wait);
    }
    if (held_ > most_held_events) return std::move(linked_);
    for (auto& [process, own] : gatherings_) {
      const auto rank = log_.processes()[process].identity.rank;
      if (rank != AORTA_NO_RANK) own.rank.rank = rank;
      own.rank.start_ns = own.window.start_ns;
      own.rank.end_ns = own.window.end_ns;
      own.rank.step_ns = own.window.step_ns;
      attach_work(own);
      merge_threads(own);
      drop_the_recorders_own_wait(own.rank);
      link_dependencies(own.waits, own.rank);
      linked_.ranks.push_back(std::move(own.rank));
    }
    std::ranges::stable_sort(linked_.ranks, {}, &LinkedRank::rank);
    return std::move(linked_);
  }

 private:
  Gathering* gathering_of(std::uint32_t process) {
    const auto found = gatherings_.find(log_.processes()[process].same_as);
    return found != gatherings_.end() ? &found->second : nullptr;
  }

  void take_turn(const CallStacks::Turn& turn) {
    auto& own = gatherings_.at(turn.process);
    if (turn.at_ns < own.window.start_ns) {
      own.first_sites[turn.thread] = turn.after;
    } else if (turn.at_ns < own.window.end_ns && ++held_ <= most_held_events) {
      own.stretches.push_back({{turn.at_ns, turn.after, turn.is_of_a_frame}, turn.thread});
    }
  }

  void take_range(const HostEvent& event, const CallSite& site, Gathering& own) {
    const auto meaning = meanings_.of(event);
    if (meaning.marks_step) own.marking_thread = event.thread;
    if (meaning.marks_step && meanings_.names().text(event.name).starts_with("ProfilerStep")) {
      if (own.marker_end_ns > own.window.start_ns)
        own.rank.profiler_pauses.emplace_back(own.marker_end_ns, event.start_ns);
      own.marker_end_ns = event.end_ns;
    }
    if (!event.is_call() || !(meaning.launches || meaning.waits || meaning.allocates) || ++held_ > most_held_events)
      return;
    own.rank.calls.push_back({event.name, meaning, event.start_ns, event.end_ns, event.correlation, site});
    own.threads_of_calls.push_back(event.thread);
  }

  void read_host() {
    auto& stacks = *linked_.stacks;
    stacks.listen([this](const CallStacks::Turn& turn) { take_turn(turn); });
    for (SortedLog<HostEvent>::Reader reader(log_.host());
         reader.peek() != nullptr && reader.peek()->start_ns <= last_ns_; reader.pop()) {
      const auto& event = *reader.peek();
      auto* own = log_.counts(event) ? gathering_of(event.process) : nullptr;
      if (own == nullptr || event.start_ns >= own->window.end_ns) continue;
      const auto& site = stacks.take(event, own->window.process);
      if (event.start_ns >= own->context_ns && !event.is_frame()) take_range(event, site, *own);
    }
    stacks.finish();
    stacks.listen({});
  }

  void read_gpu() {
    std::map<const Gathering*, std::pair<std::uint64_t, std::uint64_t>> ids;  // the lowest and the highest
    for (auto& [process, own] : gatherings_) {
      if (own.rank.calls.empty()) continue;
      const auto [lowest, highest] = std::ranges::minmax(own.rank.calls, {}, &LinkedCall::correlation);
      ids[&own] = {lowest.correlation, highest.correlation};
    }
    for (SortedLog<GpuEvent>::Reader reader(log_.gpu()); reader.peek() != nullptr; reader.pop()) {
      const auto& event = *reader.peek();
      auto* own = log_.counts(event) && event.start_ns != GpuEvent::unplaced ? gathering_of(event.process) : nullptr;
      if (own == nullptr || event.start_ns < own->context_ns) continue;
      const auto range = ids.find(own);
      const bool is_wanted = range != ids.end()
                                 ? event.correlation >= range->second.first && event.correlation <= range->second.second
                                 : event.start_ns >= own->window.start_ns && event.start_ns < own->window.end_ns;
      if (is_wanted && ++held_ <= most_held_events) own->works.push_back(event);
    }
  }

  void attach_work(Gathering& own) {
    auto& rank = own.rank;
    std::map<std::pair<std::int32_t, std::uint32_t>, std::uint32_t> queues;
    const auto add = [&](const GpuEvent& event, std::int32_t call) {
      const auto queue = queues.try_emplace({event.device, event.stream}, queues.size()).first->second;
      rank.works.push_back({event, meanings_.cause_of(event), queue, call});
    };
    if (rank.calls.empty()) {
      for (const auto& event : own.works) add(event, no_link);
    }
    std::ranges::stable_sort(own.works, {}, &GpuEvent::correlation);
    std::set<std::uint64_t> taken;
    for (std::size_t index = 0; index < rank.calls.size(); ++index) {
      auto& call = rank.calls[index];
      call.first_work = rank.works.size();
      if (call.correlation == 0 || !call.meaning.launches || !taken.insert(call.correlation).second) continue;
      for (const auto& event : std::ranges::equal_range(own.works, call.correlation, {}, &GpuEvent::correlation))
        add(event, static_cast<std::int32_t>(index));
      call.works = rank.works.size() - call.first_work;
    }
    rank.queues = queues.size();
  }

  // The backward pass has a thread of its own, for which the main one waits. Threads that launch nothing are left out.
  void merge_threads(Gathering& own) const {
    auto& rank = own.rank;
    std::map<std::uint32_t, std::size_t> launches;
    for (std::size_t index = 0; index < rank.calls.size(); ++index) {
      if (rank.calls[index].works > 0)
        launches[own.threads_of_calls[index]] += rank.calls[index].site.is_backward ? 0 : 1;
    }
    const auto busiest = std::ranges::max_element(launches, {}, [](const auto& each) { return each.second; });
    const auto main = own.marking_thread.value_or(busiest != launches.end() ? busiest->first : 0);
    const auto is_merged = [&](std::uint32_t thread) { return thread == main || launches.contains(thread); };
    for (std::size_t index = 0; index < rank.calls.size(); ++index) {
      if (!is_merged(own.threads_of_calls[index])) rank.calls[index].meaning = {};
    }
    std::ranges::stable_sort(own.stretches, {}, &HostStretch::start_ns);
    auto main_site = own.first_sites[main];
    rank.stretches.push_back({rank.start_ns, main_site, true});
    for (const auto& stretch : own.stretches) {
      if (stretch.thread == main) main_site = stretch.site;
      if (is_merged(stretch.thread))
        rank.stretches.push_back(
            {stretch.start_ns, stretch.site.op != 0 ? stretch.site : main_site, stretch.begins_with_a_frame});
    }
    own.stretches = decltype(own.stretches)();
  }

  // Whoever records waits for the GPU before stopping. The other steps do not.
  void drop_the_recorders_own_wait(LinkedRank& rank) const {
    auto& calls = rank.calls;
    const auto is_final_wait = [](const LinkedCall& call) { return call.meaning.drains_device && call.meaning.waits; };
    auto first = calls.size();
    while (first > 0 && is_final_wait(calls[first - 1])) --first;
    const auto earlier = std::ranges::count_if(std::span(calls).first(first), [&](const LinkedCall& call) {
      return is_final_wait(call) && call.start_ns >= rank.start_ns;
    });
    if (first == calls.size() || linked_.steps < 2 || earlier > 0) return;
    rank.end_ns = std::max(rank.start_ns, calls[first].start_ns);
    calls.resize(first);
  }

  const EventLog& log_;
  Meanings& meanings_;
  LinkedSteps linked_;
  std::map<std::uint32_t, Gathering> gatherings_;
  std::int64_t last_ns_ = 0;
  std::size_t held_ = 0;
};

}  // namespace

LinkedSteps link_steps(const EventLog& log, Meanings& meanings, const std::vector<HeldWindow>& windows,
                       std::size_t steps) {
  return Linker(log, meanings, windows, steps).link();
}

}  // namespace aorta
