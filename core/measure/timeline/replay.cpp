#include "core/measure/timeline/replay.hpp"

#include "core/measure/kernel_classes.hpp"
#include "core/measure/timeline/figures.hpp"
#include "core/measure/timeline/occupancy.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

class Replay {
 public:
  Replay(const EventLog& log, const NameTable& names, const Filter& filter, const ReplayGoals& goals)
      : log_(log), names_(names), filter_(filter), goals_(goals), lanes_of_process_(log.processes().size()) {}

  void find_steps() {
    // All devices together keep at most half a million launches, unless there are hundreds.
    const auto most_launches = std::max<std::size_t>(250'000 / std::max<std::size_t>(1, count_devices_), 10'000);
    std::vector<StepFinder> finders;
    for_each_event(log_.has(AORTA_KIND_MARKER), nullptr, [&](const GpuEvent& event, const Origin* origin) {
      if (event.start_ns == GpuEvent::unplaced) return;
      const auto lane = lane_of(event).index;
      if (lane >= finders.size()) finders.resize(lane + 1, StepFinder(most_launches));
      finders[lane].add(event, work_of(event), origin);
    });
    for (auto& finder : finders) steps_.push_back(finder.finish(goals_.window));
    // Ranks wait for each other, so a step is steady only if it is on all.
    std::map<std::size_t, std::size_t> latest_by_count;
    for (const auto& each : steps_)
      latest_by_count[each.count()] = std::max(latest_by_count[each.count()], each.steady_from);
    for (auto& each : steps_) {
      if (latest_by_count[each.count()] < each.steady_to) each.steady_from = latest_by_count[each.count()];
    }
  }

  void sweep() {
    for_each_event(goals_.timeline || goals_.operators != nullptr, goals_.operators,
                   [&](const GpuEvent& event, const Origin* origin) {
                     if (goals_.operators != nullptr && !event.is_copy) {
                       goals_.operators->credit(origin != nullptr ? origin->call_site : OperatorTree::CallSite(),
                                                {event.process, event.device, event.name, event.length_ns});
                     }
                     if (event.start_ns == GpuEvent::unplaced) return;
                     const auto& lane = lane_of(event);
                     if (goals_.occupancy) lane.occupancy->add(event);
                     if (!goals_.timeline) return;
                     while (devices_.size() <= lane.index) {
                       const auto index = devices_.size();
                       devices_.push_back(
                           {rows_[index], DeviceSweep(index < steps_.size() ? std::move(steps_[index]) : StepEdges())});
                     }
                     devices_[lane.index].sweep.add(event, work_of(event), origin);
                   });
    for (auto& device : devices_) device.sweep.finish();
  }

  void run(Summary& summary, Strings& warnings) {
    count_devices_ = summary.processes.size();
    if (goals_.timeline && goals_.may_have_steps && !goals_.window.is_whole) find_steps();
    std::size_t most_steps = 0;
    for (const auto& each : steps_) most_steps = std::max(most_steps, each.count());
    sweep();
    for (auto& device : summary.devices) {
      const auto use = occupancy_.find({device.host, device.device});
      if (goals_.occupancy && use != occupancy_.end()) device.occupancy = use->second.result(names_);
    }
    if (devices_.empty()) return;
    add_timeline_figures(devices_, names_, summary);
    auto& timeline = summary.timeline.value();
    timeline.has_api_calls = saw_a_call_;
    timeline.has_copies = log_.has(AORTA_KIND_COPY);
    if (!timeline.steps) timeline.no_steps = why_no_steps(most_steps);
    if (!timeline.steps && (goals_.window.marker || goals_.window.first_step > 0))
      warnings.push_back(
          text_of("the window cannot be applied, so the whole recording counts: {}", why_no_steps(most_steps)));
  }

 private:
  // Where the events of one process on one device go.
  struct Lane {
    std::int32_t device;
    std::size_t index;
    OccupancySweep* occupancy;
  };

  std::string why_no_steps(std::size_t found) const {
    const auto& window = goals_.window;
    if (window.is_whole) return "the window is 'all'";
    if (!goals_.may_have_steps) return "collecting counters changes the timing";
    if (window.marker)
      return text_of("no kernel was launched inside a marker that matches '{}'", window.marker->pattern());
    if (found > 0 && window.first_step > found) return text_of("there are only {}", count_of(found, "step"));
    return "no marker names a step, and the launches show no convincing pattern";
  }

  template <typename Visit>
  void for_each_event(bool with_origins, OperatorTree* operators, const Visit& visit) {
    std::optional<Origins> origins;
    if (with_origins) origins.emplace(log_, names_, goals_.window, operators);
    for (SortedLog<GpuEvent>::Reader reader(log_.gpu()); reader.peek() != nullptr; reader.pop()) {
      auto event = *reader.peek();
      const auto& process = log_.processes()[event.process];
      if (event.is_copy && event.device == AORTA_NO_DEVICE)
        event.device = log_.processes()[process.same_as].sole_device;
      if (!process.counted[event.is_copy ? AORTA_KIND_COPY : AORTA_KIND_KERNEL] || !filter_.keeps_device(event.device))
        continue;
      event.process = process.same_as;
      const auto* origin = origins ? origins->find(event, event.process) : nullptr;
      saw_a_call_ |= origin != nullptr && origin->is_call;
      visit(event, origin);
    }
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

  Cause work_of(const GpuEvent& event) {
    if (event.is_copy || event.communicates) return event.is_copy ? Cause::copy : Cause::communication;
    if (event.name >= works_.size()) works_.resize(event.name + 1, Cause::idle);
    auto& work = works_[event.name];
    if (work != Cause::idle) return work;
    const auto kind = class_of_kernel(names_.text(event.name));
    return work =
               kind == communication_class ? Cause::communication : (kind == copy_class ? Cause::copy : Cause::kernel);
  }

  const EventLog& log_;
  const NameTable& names_;
  const Filter& filter_;
  const ReplayGoals& goals_;
  std::size_t count_devices_ = 0;
  bool saw_a_call_ = false;
  std::vector<Cause> works_;  // by name; idle until it is known

  std::vector<std::vector<Lane>> lanes_of_process_;
  std::map<std::tuple<std::string, std::int32_t, std::int32_t, std::uint32_t>, std::size_t> lane_indexes_;
  std::vector<DeviceSplit> rows_;
  std::vector<StepEdges> steps_;
  std::vector<SweptDevice> devices_;
  std::map<std::pair<std::string, std::int32_t>, OccupancySweep> occupancy_;
};

}  // namespace

void replay_events(const EventLog& log, const NameTable& names, const Filter& filter, const ReplayGoals& goals,
                   Summary& summary, Strings& warnings) {
  Replay(log, names, filter, goals).run(summary, warnings);
}

}  // namespace aorta
