#include "core/sweep/local_executor.hpp"

#include <atomic>
#include <map>
#include <thread>

#include "core/sweep/rounds.hpp"
#include "core/trial/ahead/turnstile.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

std::size_t divided_upwards(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

}  // namespace

class LocalExecutor::Lane {
 public:
  Lane(const Recipe& recipe, const CollectorSetup& collectors, Ledger& ledger, std::int64_t number,
       const std::atomic<bool>& failed, std::set<std::size_t>& warmed)
      : ledger_(ledger),
        number_(number),
        failed_(failed),
        site_(site_of(recipe.scaling, number, trials_at_once(recipe, ledger.cells().size()))),
        worker_(collectors.timeout),
        collectors_(worker_, collectors, Collectors::Purpose::whole_trials, warnings_),
        runner_(recipe, collectors_, site_),
        warmed_(warmed) {
    for (const auto& warning : warnings_) show_warning(warning);
  }

  std::int64_t number() const { return number_; }
  const std::optional<std::string>& device() const { return site_.placement.device; }
  bool may_go_on(const Batch& batch, std::int64_t round) const {
    return !failed_ && round < batch.rounds && ledger_.scheduler().has_work(batch);
  }

  // Once on each device. Without devices, the executor has done it.
  void warm_up(std::size_t cell) {
    if (!site_.masks_devices || failed_ || warmed_.contains(cell)) return;
    warmed_.insert(cell);
    ledger_.warm_up(runner_, cell);
  }

  void run(std::size_t cell, std::int64_t index, const std::function<void()>& await_turn = {}) {
    if (failed_ || !ledger_.scheduler().needs(cell, index)) return;
    warm_up(cell);
    ledger_.run_trial(runner_, cell, index, await_turn);
  }

 private:
  static Site site_of(const Scaling& scaling, std::int64_t number, std::int64_t lanes) {
    Site site{.placement = local_placement(), .lanes = lanes, .masks_devices = !scaling.devices.empty()};
    if (site.masks_devices) site.placement.device = scaling.devices[static_cast<std::size_t>(number % scaling.lanes())];
    return site;
  }

  Ledger& ledger_;
  std::int64_t number_;
  const std::atomic<bool>& failed_;
  Site site_;
  Strings warnings_;
  Worker worker_;
  Collectors collectors_;
  TrialRunner runner_;
  std::set<std::size_t>& warmed_;
};

void LocalExecutor::in_each_lane(std::int64_t lanes, const std::function<void(Lane&)>& work,
                                 const std::function<void()>& on_failure) {
  const auto described = collectors_.describe();
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  warmed_by_device_.resize(static_cast<std::size_t>(recipe_.scaling.lanes()));
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(lanes));
  for (std::int64_t number = 0; number < lanes; ++number) {
    threads.emplace_back([&, number] {
      try {
        // Made here because a plugin worker ends with the thread that started it.
        Lane lane(recipe_, described, ledger_, number, failed,
                  warmed_by_device_[static_cast<std::size_t>(number) % warmed_by_device_.size()]);
        work(lane);
      } catch (...) {
        if (!failed.exchange(true)) first_failure = std::current_exception();
        if (on_failure) on_failure();
      }
    });
  }
  threads.clear();
  if (first_failure) std::rethrow_exception(first_failure);
}

std::int64_t LocalExecutor::first_round(const Batch& batch) const {
  return ledger_.scheduler().histories()[batch.cells.front()].assigned.from;
}

std::vector<std::size_t> LocalExecutor::order_in(const Batch& batch, std::int64_t round) const {
  auto order = round_order(batch.cells.size(), recipe_.seed, static_cast<std::uint64_t>(round));
  for (auto& cell : order) cell = batch.cells[cell];
  return recipe_.service
             ? sharing_servers(order, [&](std::size_t cell) -> const Cell& { return *ledger_.cells()[cell].cell; })
             : order;
}

void LocalExecutor::run_in_turn(const Batch& batch) {
  for (auto round = first_round(batch); round < batch.rounds && ledger_.scheduler().has_work(batch); ++round) {
    for (const auto cell : order_in(batch, round)) ledger_.run_trial(runner_, cell, round);
  }
}

// What each device has to run, in order. As in run_rounds_on_devices, a round stays on one device.
std::vector<LocalExecutor::Queue> LocalExecutor::queues_of(const Batch& batch) const {
  const auto devices = recipe_.scaling.devices_in_use();
  const auto begun = devices.empty() ? std::map<std::int64_t, std::string>() : begun_rounds(batch);
  std::vector<Queue> queues(static_cast<std::size_t>(recipe_.scaling.lanes()));
  const auto first = first_round(batch);
  for (auto round = first; round < batch.rounds; ++round) {
    const auto device = begun.contains(round) ? std::ranges::find(devices, begun.at(round)) - devices.begin()
                                              : (round - first) % std::ssize(queues);
    for (const auto cell : order_in(batch, round)) {
      if (ledger_.scheduler().needs(cell, round)) queues[static_cast<std::size_t>(device)].emplace_back(cell, round);
    }
  }
  return queues;
}

// The trials run in their usual order. Only their starts are made together, up to `most_depth` for each device.
void LocalExecutor::run_started_ahead(const Batch& batch, std::size_t most_depth) {
  const auto queues = queues_of(batch);
  const auto devices = queues.size();
  const auto longest = std::ranges::max_element(queues, {}, &Queue::size)->size();
  if (!recipe_.scaling.devices.empty()) {
    in_each_lane(recipe_.scaling.lanes(), [&](Lane& lane) {
      for (const auto& [cell, round] : queues[static_cast<std::size_t>(lane.number())]) lane.warm_up(cell);
    });
  }
  // Waves of equal size, so that no small one is left at the end.
  const auto unit = unit_of_a_wave(batch);
  const auto waves = divided_upwards(longest, most_depth);
  const auto depth = unit * divided_upwards(divided_upwards(longest, waves), unit);
  Turnstile turnstile(longest * devices, depth * devices, devices);
  const auto take_trials = [&](Lane& lane) {
    for (auto at = static_cast<std::size_t>(lane.number()); at < longest * devices; at += depth * devices) {
      turnstile.await_wave(at);
      if (const auto& queue = queues[at % devices]; at / devices < queue.size())
        lane.run(queue[at / devices].first, queue[at / devices].second, [&] { turnstile.await_turn(at); });
      turnstile.finish(at);
    }
    // A lane's helpers must not be ending while another's trial is timed.
    turnstile.await_end();
  };
  in_each_lane(static_cast<std::int64_t>(depth * devices), take_trials, [&] { turnstile.abandon(); });
}

// Devices wait for each other at the end of a wave, so each must get the same work in it: whole rounds.
std::size_t LocalExecutor::unit_of_a_wave(const Batch& batch) const {
  return recipe_.scaling.lanes() == 1 ? 1 : batch.cells.size();
}

// How many trials to start together for each device. Under two, they start normally.
std::size_t LocalExecutor::depth_of_a_wave(const Batch& batch) const {
  if (ledger_.sets_up_before_each_trial() || collectors_.passes() > 1) return 1;
  if (recipe_.scaling.lanes() > 1 && (batch.is_unpaired || !keeps_rounds_whole(recipe_))) return 1;
  auto size = SIZE_MAX;
  for (const auto cell : batch.cells) {
    if (size > 1) size = std::min(size, trials_to_start_ahead(recipe_, *ledger_.cells()[cell].cell));
  }
  const auto unit = unit_of_a_wave(batch);
  return size / static_cast<std::size_t>(recipe_.scaling.lanes()) / unit * unit;
}

// Each lane starts at its own number, and then takes whatever is next.
void LocalExecutor::run_trials_side_by_side(const Batch& batch) {
  const auto cells = std::ssize(batch.cells);
  const auto first = first_round(batch) * cells;
  std::atomic<std::int64_t> next = first + recipe_.scaling.lanes();
  in_each_lane(recipe_.scaling.lanes(), [&](Lane& lane) {
    for (auto at = first + lane.number(); lane.may_go_on(batch, at / cells); at = next++)
      lane.run(order_in(batch, at / cells)[static_cast<std::size_t>(at % cells)], at / cells);
  });
}

// The rounds that an earlier sweep began on a device that this one has too, and must end there.
std::map<std::int64_t, std::string> LocalExecutor::begun_rounds(const Batch& batch) const {
  const auto& scheduler = ledger_.scheduler();
  const auto devices = recipe_.scaling.devices_in_use();
  std::map<std::int64_t, std::string> begun;
  for (auto round = first_round(batch); round < batch.rounds; ++round) {
    const auto stored =
        std::ranges::find_if(batch.cells, [&](std::size_t cell) { return scheduler.histories()[cell].has(round); });
    if (stored == batch.cells.end() ||
        std::ranges::none_of(batch.cells, [&](std::size_t cell) { return scheduler.needs(cell, round); }))
      continue;
    const auto device = or_none(read_trial_outline(ledger_.paths(*stored, round))).placement.device.value_or("");
    if (contains(devices, device)) begun[round] = device;
  }
  return begun;
}

// A lane takes whole rounds, so that every cell meets every device equally often. Where cells run one after another,
// that means that trial N of each has the same device.
void LocalExecutor::run_rounds_on_devices(const Batch& batch) {
  const auto begun = begun_rounds(batch);
  const auto lanes = recipe_.scaling.lanes();
  const auto first = first_round(batch);
  std::atomic<std::int64_t> next = first + lanes;
  in_each_lane(recipe_.scaling.lanes(), [&](Lane& lane) {
    const auto run_round = [&](std::int64_t round) {
      for (const auto cell : order_in(batch, round)) lane.run(cell, round);
    };
    for (const auto& [round, device] : begun) {
      if (device == lane.device()) run_round(round);
    }
    for (auto round = first + lane.number(); lane.may_go_on(batch, round);
         round = recipe_.interleaved ? next++ : round + lanes) {
      if (!begun.contains(round)) run_round(round);
    }
  });
}

SweepEnd LocalExecutor::run(const Batch& batch) {
  const bool keeps_servers = recipe_.service && recipe_.service->restart == Restart::never;
  for (auto& group :
       keeps_servers
           ? by_server(batch.cells, [&](std::size_t cell) -> const Cell& { return *ledger_.cells()[cell].cell; })
           : std::vector<std::vector<std::size_t>>{batch.cells})
    run_together({std::move(group), batch.rounds, batch.is_unpaired});
  return {};
}

void LocalExecutor::run_together(const Batch& batch) {
  if (!ledger_.scheduler().has_work(batch)) return;
  const bool has_devices = !recipe_.scaling.devices.empty();
  for (const auto cell : batch.cells) {
    if (!has_devices && warmed_.insert(cell).second) ledger_.warm_up(runner_, cell);
  }
  if (const auto depth = depth_of_a_wave(batch); depth > 1) return run_started_ahead(batch, depth);
  if (has_devices && keeps_rounds_whole(recipe_) && !batch.is_unpaired) return run_rounds_on_devices(batch);
  recipe_.scaling.is_serial() ? run_in_turn(batch) : run_trials_side_by_side(batch);
}

}  // namespace aorta
