#include "core/trace/passes.hpp"

#include <numeric>
#include <set>
#include "core/measure/ranks.hpp"
#include "core/trace/links/overlong_copies.hpp"
#include "core/trace/operators/tree.hpp"
#include "core/trace/places/places.hpp"
#include "core/trace/split/figures.hpp"
#include "core/trace/split/occupancy.hpp"
#include "core/trace/steps/held_windows.hpp"

namespace aorta {
namespace {

// Steps are held with their links up to about this many events of the host, in all ranks together.
constexpr std::size_t events_to_hold = 50'000;
constexpr std::size_t usual_steps_held = 12;
constexpr std::size_t most_steps_held = 400;
constexpr std::size_t most_ranks_held = 16;

// A first pass finds the steps and the records that cannot be right. The second divides up the time.
class Passes {
 public:
  Passes(const EventLog& log, Meanings& meanings, const Filter& filter, const TraceGoals& goals, Summary& summary,
         Strings& warnings)
      : log_(log),
        meanings_(meanings),
        filter_(filter),
        goals_(goals),
        summary_(summary),
        warnings_(warnings),
        stacks_(meanings),
        lanes_of_process_(log.processes().size()) {}

  LinkedSteps run() {
    if (goals_.timeline) find_steps();
    std::size_t most_steps = 0;
    for (const auto& each : steps_) most_steps = std::max(most_steps, each.count());
    if (goals_.operators) operators_.emplace(filter_, meanings_.names(), stacks_);
    if (goals_.places) follow_places();
    if (goals_.linked_steps) choose_windows(most_steps);
    sweep();
    for (auto& device : summary_.devices) {
      const auto use = occupancy_.find({device.host, device.device});
      if (goals_.occupancy && use != occupancy_.end()) device.occupancy = use->second.result(meanings_.names());
    }
    if (!devices_.empty()) add_timeline(most_steps);
    if (operators_) operators_->add_to_summary(summary_, warnings_);
    if (places_) {
      summary_.modules = places_->modules();
      summary_.sources = places_->sources();
      summary_.shapes = places_->shapes(peaks_of(gpu_name_of(summary_)));
    }
    return goals_.linked_steps ? hold_steps() : LinkedSteps();
  }

 private:
  // Where the events of one process on one device go.
  struct Lane {
    std::int32_t device;
    std::size_t index;
    OccupancySweep* occupancy;
  };

  void find_steps() {
    const bool may_have_steps = !summary_.timed_under_counters && !goals_.window.is_whole;
    // All devices together keep at most half a million launches, unless there are hundreds.
    const auto most_launches =
        std::max<std::size_t>(250'000 / std::max<std::size_t>(1, summary_.processes.size()), 10'000);
    std::vector<StepFinder> finders;
    const auto lost = for_each_event(may_have_steps && log_.has(AORTA_KIND_MARKER), nullptr,
                                     [&](const GpuEvent& event, const Origin* origin) {
                                       if (event.start_ns == GpuEvent::unplaced) return;
                                       overlong_.watch(event);
                                       const auto lane = lane_of(event).index;
                                       if (lane >= finders.size())
                                         finders.resize(lane + 1, StepFinder(most_launches, meanings_));
                                       if (may_have_steps) finders[lane].add(event, meanings_.cause_of(event), origin);
                                     });
    for (auto& finder : finders) steps_.push_back(finder.finish(goals_.window, lost));
    // Ranks wait for each other, so a step is steady only if it is on all.
    std::map<std::size_t, std::size_t> latest_by_count;
    for (const auto& each : steps_)
      latest_by_count[each.count()] = std::max(latest_by_count[each.count()], each.steady_from);
    for (auto& each : steps_) {
      if (latest_by_count[each.count()] < each.steady_to) each.steady_from = latest_by_count[each.count()];
    }
  }

  // While the backward pass runs on its own thread, the main one only waits.
  void follow_places() {
    stacks_.listen([this, &places = places_.emplace(stacks_)](const CallStacks::Turn& turn) {
      const bool is_backward = turn.before.is_backward;
      const auto ns = static_cast<double>(turn.at_ns - turn.since_ns);
      if (is_backward && turn.before.frame == 0) backward_ns_[turn.process] += ns;
      const bool is_outside_operators =
          turn.before.frame != 0 && turn.before.op == 0 && stacks_.frame(turn.before.frame).users != 0;
      places.add_host_time(
          turn.before, is_outside_operators ? std::max(0.0, ns - std::exchange(backward_ns_[turn.process], 0)) : ns);
    });
  }

  void choose_windows(std::size_t steps) {
    const auto lanes = std::max<std::size_t>(steps_.size(), 1);
    const auto events_a_step = (log_.host().size() + log_.gpu().size()) / std::max<std::size_t>(steps, 1) / lanes *
                               std::min(lanes, most_ranks_held);
    const auto affordable = std::max<std::size_t>(events_to_hold / (events_a_step + 1), 1);
    // Ranks are replayed together, so those with the same steady steps hold the same ones.
    std::map<std::tuple<std::size_t, std::size_t, std::size_t>, StepSpan> shared;
    for (const auto& each : steps_) {
      const auto own =
          choose_held_steps(each, std::min(affordable, usual_steps_held), std::min(5 * affordable, most_steps_held));
      const auto common = shared.try_emplace({each.count(), each.steady_from, each.steady_to}, own).first->second;
      bool is_whole = true;
      for (auto step = common.first; step < common.first + common.count; ++step) is_whole &= each.counts(step);
      choosers_.emplace_back(each, is_whole ? common : own);
    }
  }

  void credit_code(const GpuEvent& event, const Origin* origin) {
    auto site = origin != nullptr ? origin->call_site : CallSite();
    if (event.label != 0 && !event.communicates) site = stacks_.inside(site, event.label);
    if (operators_ && !event.is_copy)
      operators_->credit(site, {event.process, event.device, event.name, event.length_ns});
    if (places_ && event.length_ns >= 0) places_->add_work(site, static_cast<double>(event.length_ns));
  }

  void sweep() {
    const bool needs_stacks = operators_ || places_;
    const auto lost = for_each_event(
        goals_.timeline || needs_stacks, needs_stacks ? &stacks_ : nullptr, [&](GpuEvent event, const Origin* origin) {
          overlong_.shorten(event);
          if (needs_stacks) credit_code(event, origin);
          if (event.start_ns == GpuEvent::unplaced) return;
          const auto& lane = lane_of(event);
          if (goals_.occupancy) lane.occupancy->add(event);
          if (!goals_.timeline) return;
          while (devices_.size() <= lane.index)
            devices_.push_back({rows_[devices_.size()], DeviceSweep(std::move(steps_[devices_.size()]))});
          devices_[lane.index].sweep.add(event, meanings_.cause_of(event), origin);
          if (!choosers_.empty()) choosers_[lane.index].add(event, origin);
        });
    for (auto& device : devices_) {
      device.sweep.finish();
      busy_ns_.push_back(device.sweep.whole().parts[Cause::kernel] + device.sweep.whole().parts[Cause::communication]);
    }
    if (!summary_.timed_under_counters) warn_of_flaws(lost);
  }

  void warn_of_flaws(const LostLaunches& lost) {
    if (lost.graphs > 0) {
      warnings_.push_back(
          text_of("the profiler recorded no kernel for {}, so the totals are too low, and that time shows as idle for "
                  "no known reason",
                  count_of(lost.graphs, "graph replay")));
    }
    if (lost.kernels > 0) {
      warnings_.push_back(
          text_of("{} of {} launches have no kernel record, so the totals are too low. The steps that hold them are "
                  "left out if there are others.",
                  lost.kernels, lost.launches));
    }
    if (overlong_.count() > 0) {
      warnings_.push_back(
          text_of("the profiler gave a late end to {} of the copies, which enclose later work of their own streams. On "
                  "the timeline they end where that work begins.",
                  overlong_.count()));
    }
    summary_.lost_records |= lost.graphs > 0;
  }

  void add_timeline(std::size_t most_steps) {
    add_timeline_figures(devices_, meanings_.names(), summary_);
    auto& timeline = summary_.timeline.value();
    timeline.has_api_calls = saw_a_call_;
    timeline.has_copies = log_.has(AORTA_KIND_COPY);
    if (!timeline.steps) timeline.no_steps = why_no_steps(most_steps);
    if (!timeline.steps && (goals_.window.marker || goals_.window.first_step > 0))
      warnings_.push_back(
          text_of("the window cannot be applied, so the whole recording counts: {}", why_no_steps(most_steps)));
    if (summary_.ranks.size() > 1) renew_rank_balance(summary_);
  }

  // The busiest device, or that of the rank that the others wait for, and other ranks that have as many steps.
  LinkedSteps hold_steps() {
    if (busy_ns_.empty()) {
      const auto [windows, steps] = windows_of_host_steps(
          log_, meanings_, log_.host().size() <= 5 * events_to_hold ? most_steps_held : usual_steps_held);
      return link_steps(log_, meanings_, windows, steps);
    }
    std::vector<std::size_t> lanes(busy_ns_.size());
    std::iota(lanes.begin(), lanes.end(), 0);
    const auto awaited = or_none(summary_.timeline).awaited_rank;
    std::ranges::stable_sort(lanes, std::greater(), [&](std::size_t lane) {
      return std::pair(awaited && rows_[lane].rank == awaited, busy_ns_[lane]);
    });
    const auto steps = choosers_[lanes.front()].steps();
    if (steps == 0 && !goals_.links_whole_recording) return {};
    std::vector<HeldWindow> windows;
    std::set<std::optional<std::int64_t>> ranks;
    for (const auto lane : lanes) {
      if (windows.size() < most_ranks_held && choosers_[lane].steps() == steps && ranks.insert(rows_[lane].rank).second)
        windows.push_back(choosers_[lane].window());
    }
    return link_steps(log_, meanings_, windows, steps);
  }

  std::string why_no_steps(std::size_t found) const {
    const auto& window = goals_.window;
    if (window.is_whole) return "the window is 'all'";
    if (summary_.timed_under_counters) return "collecting counters changes the timing";
    if (window.marker)
      return text_of("no kernel was launched inside a marker that matches '{}'", window.marker->pattern());
    if (found > 0 && window.first_step > found) return text_of("there are only {}", count_of(found, "step"));
    return "no marker names a step, and the launches show no convincing pattern";
  }

  template <typename Visit>
  LostLaunches for_each_event(bool with_origins, CallStacks* stacks, const Visit& visit) {
    std::optional<Origins> origins;
    if (with_origins && log_.host().size() > 0) origins.emplace(log_, meanings_, stacks);
    for (SortedLog<GpuEvent>::Reader reader(log_.gpu()); reader.peek() != nullptr; reader.pop()) {
      auto event = *reader.peek();
      if (!log_.counts(event)) continue;
      event.process = log_.processes()[event.process].same_as;
      if (event.is_copy && event.device == AORTA_NO_DEVICE) event.device = log_.processes()[event.process].sole_device;
      const auto* origin = origins ? origins->find(event, event.process) : nullptr;
      if (!filter_.keeps_device(event.device)) continue;
      saw_a_call_ |= origin != nullptr && origin->is_call;
      visit(event, origin);
    }
    return origins ? origins->finish() : LostLaunches();
  }

  const Lane& lane_of(const GpuEvent& event) {
    auto& lanes = lanes_of_process_[event.process];
    if (const auto known = std::ranges::find(lanes, event.device, &Lane::device); known != lanes.end()) return *known;
    const auto& identity = log_.processes()[event.process].identity;
    const auto key = std::tuple(identity.host, identity.rank, event.device, identity.is_alone ? event.process + 1 : 0);
    const auto [entry, is_new] = lane_indexes_.try_emplace(key, rows_.size());
    const auto known = [](std::int32_t id) { return id >= 0 ? std::optional<std::int64_t>(id) : std::nullopt; };
    if (is_new) rows_.push_back({identity.host, known(identity.rank), known(event.device)});
    return lanes.emplace_back(Lane{event.device, entry->second, &occupancy_[{identity.host, event.device}]});
  }

  const EventLog& log_;
  Meanings& meanings_;
  const Filter& filter_;
  const TraceGoals& goals_;
  Summary& summary_;
  Strings& warnings_;
  CallStacks stacks_;
  std::optional<OperatorTree> operators_;
  std::optional<Places> places_;
  std::map<std::uint32_t, double> backward_ns_;  // by process, since its main thread last moved
  OverlongCopies overlong_;
  bool saw_a_call_ = false;
  std::vector<std::vector<Lane>> lanes_of_process_;
  std::map<std::tuple<std::string, std::int32_t, std::int32_t, std::uint32_t>, std::size_t> lane_indexes_;
  std::vector<DeviceSplit> rows_;  // these four by lane
  std::vector<StepEdges> steps_;
  std::vector<WindowChooser> choosers_;
  std::vector<std::int64_t> busy_ns_;
  std::vector<SweptDevice> devices_;
  std::map<std::pair<std::string, std::int32_t>, OccupancySweep> occupancy_;
};

}  // namespace

LinkedSteps run_trace_passes(const EventLog& log, Meanings& meanings, const Filter& filter, const TraceGoals& goals,
                             Summary& summary, Strings& warnings) {
  return Passes(log, meanings, filter, goals, summary, warnings).run();
}

std::string gpu_name_of(const Summary& summary) {
  const auto named =
      std::ranges::find_if(summary.devices, [](const DeviceRow& device) { return !device.name.empty(); });
  return named != summary.devices.end() ? named->name : "";
}

}  // namespace aorta
