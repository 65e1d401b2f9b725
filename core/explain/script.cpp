#include "core/explain/script.hpp"

#include <cmath>
#include <map>

#include "core/explain/profiler_cost.hpp"
#include "core/explain/replay.hpp"
#include "core/trace/links/dependencies.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

// The profiler's cost lies about the edges of ranges, so no more of a long stretch than this can hold any.
constexpr double longest_costly_stretch_ns = 30'000;
// A launch that takes this many times the usual, while the GPU has work, was held up by a full queue.
constexpr double blocked_launch_factor = 20;

// The driver goes on mapping memory after an allocation has returned.
constexpr std::size_t works_that_may_be_late = 3;

const CallSite no_site;

double to_real(std::int64_t ns) { return static_cast<double>(ns); }

Delays find_delays(const LinkedRank& rank) {
  std::vector<double> launches;
  std::vector<double> latencies;
  std::vector<double> gaps;
  std::vector<double> graph_gaps;
  std::vector<double> wakes;
  std::vector<std::int64_t> free_ns(rank.queues);
  for (std::size_t index = 0; index < rank.works.size(); ++index) {
    const auto& work = rank.works[index];
    const auto* call = work.call != no_link ? &rank.calls[static_cast<std::size_t>(work.call)] : nullptr;
    const auto earlier_ns = std::exchange(free_ns[work.queue], work.end_ns());
    const auto gap = work.start_ns - earlier_ns;
    if (call != nullptr && index != call->first_work) {
      graph_gaps.push_back(std::clamp(to_real(gap), -5000.0, 5000.0));
    } else if (call == nullptr || call->end_ns + 10'000 < earlier_ns) {
      if (gap < longest_plain_delay_ns) gaps.push_back(to_real(gap));
    } else if (earlier_ns < call->start_ns && call->waited_for == no_link &&
               work.start_ns - call->end_ns < longest_plain_delay_ns) {
      latencies.push_back(to_real(work.start_ns - call->end_ns));
    }
  }
  for (const auto& call : rank.calls) {
    if (call.waited_for == no_link && call.works == 1) launches.push_back(to_real(call.end_ns - call.start_ns));
    if (call.waited_for == no_link || call.works > 0 || call.meaning.allocates) continue;
    if (const auto end_ns = rank.works[static_cast<std::size_t>(call.waited_for)].end_ns(); end_ns > call.start_ns)
      wakes.push_back(to_real(call.end_ns - end_ns));
  }
  Delays delays;
  // Where the queue is full most of the time, only the quickest launches show their own cost.
  std::ranges::sort(launches);
  if (!launches.empty()) delays.launch_ns = std::min(percentile(launches, 0.5), 3 * percentile(launches, 0.05));
  if (!latencies.empty()) delays.latency_ns = std::max(0.0, median_of(latencies));
  if (gaps.size() > 20) delays.gap_ns = median_of(gaps);
  if (!graph_gaps.empty()) delays.graph_gap_ns = mean_of(graph_gaps);
  if (!wakes.empty()) delays.wake_ns = std::clamp(median_of(wakes), 0.0, 10'000.0);
  return delays;
}

class ScriptWriter {
 public:
  ScriptWriter(const LinkedRank& rank, const CallStacks& stacks)
      : rank_(rank),
        script_{&rank, find_delays(rank)},
        cost_(estimate_profiler_cost(rank, stacks, script_.delays)),
        now_ns_(rank.start_ns) {
    for (const auto& work : rank.works) sorted_ends_.push_back(work.end_ns());
    std::ranges::sort(sorted_ends_);
  }

  Script write() && {
    const auto first = std::ranges::lower_bound(rank_.calls, rank_.start_ns, {}, &LinkedCall::start_ns);
    if (first != rank_.calls.end()) first_work_ = first->first_work;
    const auto end_of_work =
        rank_.calls.empty() ? rank_.works.size() : rank_.calls.back().first_work + rank_.calls.back().works;
    script_.slots = first != rank_.calls.end() || rank_.calls.empty() ? end_of_work - first_work_ : 0;
    for (const auto& call : rank_.calls) {
      const bool matters = call.works > 0 || call.meaning.waits || call.meaning.allocates;
      if (call.start_ns >= rank_.start_ns && matters) add_call(call);
      for (const auto& work : std::span(rank_.works).subspan(call.first_work, call.works))
        busy_until_ns_ = std::max(busy_until_ns_, work.end_ns());
    }
    for (std::size_t index = 0; rank_.calls.empty() && index < rank_.works.size(); ++index) add_work(index, nullptr);
    if (!rank_.calls.empty() || rank_.works.empty()) add_host_time(rank_.end_ns);
    return std::move(script_);
  }

 private:
  // Work from before the steps is taken for its like in their round before.
  std::int32_t slot_of(std::int32_t work) const {
    const auto slots = static_cast<std::int32_t>(script_.slots);
    const auto slot = work - static_cast<std::int32_t>(first_work_);
    return work == no_link || slots == 0 || slot < -slots ? no_link : (slot + slots) % slots;
  }

  double unpaused_ns(std::int64_t from_ns, std::int64_t to_ns) const {
    auto ns = to_ns - from_ns;
    for (const auto& [begin, end] : rank_.profiler_pauses)
      ns -= std::max<std::int64_t>(0, std::min(end, to_ns) - std::max(begin, from_ns));
    return to_real(ns);
  }

  void add_host_time(std::int64_t until_ns) {
    const auto& stretches = rank_.stretches;
    auto& actions = script_.actions;
    const auto first = actions.size();
    double cost_ns = 0;
    double costly_ns = 0;
    while (now_ns_ < until_ns) {
      for (; stretch_ + 1 < stretches.size() && stretches[stretch_ + 1].start_ns <= now_ns_; ++stretch_) {
        if (stretches[stretch_ + 1].start_ns == now_ns_)
          cost_ns += (stretches[stretch_ + 1].begins_with_a_frame ? cost_.frame_ns : cost_.operator_ns) / 2;
      }
      const auto end_ns =
          stretch_ + 1 < stretches.size() ? std::min(until_ns, stretches[stretch_ + 1].start_ns) : until_ns;
      actions.push_back({Action::Kind::host, unpaused_ns(now_ns_, end_ns), 0, 0, now_ns_, &stretches[stretch_].site});
      costly_ns += std::min(actions.back().ns, longest_costly_stretch_ns);
      now_ns_ = end_ns;
    }
    for (auto& action : std::span(actions).subspan(first))
      action.profiler_ns = costly_ns > 0 ? cost_ns * std::min(action.ns, longest_costly_stretch_ns) / costly_ns : 0;
  }

  void add_work(std::size_t index, const LinkedCall* call) {
    const auto& work = rank_.works[index];
    script_.actions.push_back({Action::Kind::work, to_real(work.length_ns), 0, 0, work.start_ns,
                               call != nullptr ? &call->site : &no_site, call, &work,
                               slot_of(static_cast<std::int32_t>(index)), slot_of(work.waits_for)});
    const auto late_ns = call != nullptr ? work.start_ns - std::max(call->end_ns, busy_until_ns_) : 0;
    if (works_since_allocation_++ < works_that_may_be_late && late_ns > longest_plain_delay_ns)
      script_.actions.back().late_ns = to_real(late_ns);
  }

  double own_time_of_launch(const LinkedCall& call) const {
    const double ns = to_real(call.end_ns - call.start_ns);
    const auto ended =
        static_cast<std::size_t>(std::ranges::upper_bound(sorted_ends_, call.start_ns) - sorted_ends_.begin());
    const bool is_queue_full = call.first_work >= ended + launches_in_a_queue - launches_in_a_queue / 40;
    const double usual_ns = script_.delays.launch_ns * (call.works > 1 ? 1 + static_cast<double>(call.works) / 4 : 1);
    const bool was_held_up = ns > blocked_launch_factor * usual_ns && busy_until_ns_ > call.end_ns;
    return (is_queue_full && call.works == 1) || was_held_up ? std::min(ns, usual_ns) : ns;
  }

  void add_call(const LinkedCall& call) {
    add_host_time(call.start_ns);
    if (call.meaning.allocates) works_since_allocation_ = 0;
    const double ns = to_real(call.end_ns - call.start_ns);
    const auto* awaited =
        call.waited_for != no_link ? &rank_.works[static_cast<std::size_t>(call.waited_for)] : nullptr;
    double own_ns = call.works > 0 ? own_time_of_launch(call) : ns;
    double after_ns = 0;
    if (awaited != nullptr && call.works > 0) {
      own_ns = std::clamp(to_real(awaited->start_ns - std::max(call.start_ns, busy_until_ns_)), 0.0, ns);
      after_ns = std::max(0.0, to_real(call.end_ns - awaited->end_ns()));
    } else if (awaited != nullptr && call.meaning.allocates) {
      own_ns = 0;
      after_ns = std::max(0.0, to_real(call.end_ns - std::max(call.start_ns, awaited->end_ns())));
    } else if (awaited != nullptr) {
      own_ns = std::min(ns, script_.delays.launch_ns / 2);
    }
    // A call inside another, or of another thread, overlaps what has been counted.
    if (call.start_ns < now_ns_) own_ns = std::min(own_ns, std::max(0.0, to_real(call.end_ns - now_ns_)));
    script_.actions.push_back(
        {Action::Kind::call, own_ns, call.works > 0 ? cost_.launch_ns : 0, 0, call.start_ns, &call.site, &call});
    for (auto index = call.first_work; index < call.first_work + call.works; ++index) add_work(index, &call);
    if (awaited != nullptr)
      script_.actions.push_back({Action::Kind::wait, after_ns, 0, 0, call.start_ns, &call.site, &call, nullptr, no_link,
                                 slot_of(call.waited_for)});
    now_ns_ = std::max(now_ns_, call.end_ns);
  }

  const LinkedRank& rank_;
  Script script_;
  ProfilerCost cost_;
  std::int64_t now_ns_;
  std::size_t stretch_ = 0;
  std::size_t first_work_ = 0;
  std::size_t works_since_allocation_ = works_that_may_be_late;
  std::int64_t busy_until_ns_ = 0;  // by the work of earlier calls
  std::vector<std::int64_t> sorted_ends_;
};

// By process group and order. The last rank to join a collective does not wait, so its length is the transfer.
void match_peers(Scripts& scripts) {
  std::map<std::pair<aorta_name, aorta_name>, std::map<const Script*, std::vector<Action*>>> by_kind;
  for (auto& script : scripts.ranks) {
    for (auto& action : script.actions) {
      if (action.work != nullptr && action.work->cause == Cause::communication)
        by_kind[{action.work->label, action.work->name}][&script].push_back(&action);
    }
  }
  for (const auto& [key, peers] : by_kind) {
    const auto count = peers.begin()->second.size();
    const bool are_as_many = std::ranges::all_of(peers, [&](const auto& peer) { return peer.second.size() == count; });
    if (peers.size() < 2 || !are_as_many || (key.first == 0 && peers.size() < scripts.ranks.size())) continue;
    for (std::size_t at = 0; at < count; ++at) {
      double transfer_ns = HUGE_VAL;
      for (const auto& [script, own] : peers) transfer_ns = std::min(transfer_ns, own[at]->ns);
      for (const auto& [script, own] : peers) {
        own[at]->ns = transfer_ns;
        own[at]->collective = static_cast<std::int32_t>(scripts.members.size());
      }
      scripts.members.push_back(peers.size());
    }
  }
}

}  // namespace

Scripts write_scripts(const LinkedSteps& linked) {
  Scripts scripts{.steps = static_cast<double>(std::max<std::size_t>(linked.steps, 1))};
  for (const auto& rank : linked.ranks) scripts.ranks.push_back(ScriptWriter(rank, *linked.stacks).write());
  match_peers(scripts);
  return scripts;
}

}  // namespace aorta
