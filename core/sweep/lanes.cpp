#include "core/sweep/lanes.hpp"

#include <atomic>
#include <map>
#include <thread>

#include "core/sweep/rounds.hpp"
#include "support/console.hpp"

namespace aorta {
namespace {

class Lane {
 public:
  Lane(const Recipe& recipe, const Value& collectors, Ledger& ledger, std::int64_t number,
       const std::atomic<bool>& failed)
      : ledger_(ledger),
        number_(number),
        failed_(failed),
        site_(site_of(recipe.scaling, number)),
        worker_(collectors["timeout"].number()),
        collectors_(worker_, collectors, Collectors::Purpose::whole_trials, warnings_),
        runner_(recipe, collectors_, site_) {
    for (const auto& warning : warnings_) show_warning(warning);
  }

  std::int64_t number() const { return number_; }
  const std::optional<std::string>& device() const { return site_.placement.device; }
  bool may_go_on() const { return !failed_ && ledger_.has_work(); }

  void run(std::size_t cell, std::int64_t index) {
    if (failed_ || !ledger_.needs(cell, index)) return;
    if (site_.masks_devices && warmed_.insert(cell).second) ledger_.warm_up(runner_, cell);
    ledger_.run_trial(runner_, cell, index);
  }

 private:
  static Site site_of(const Scaling& scaling, std::int64_t number) {
    Site site{.placement = local_placement(), .masks_devices = !scaling.devices.empty()};
    if (site.masks_devices) site.placement.device = scaling.devices[static_cast<std::size_t>(number)];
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
  std::set<std::size_t> warmed_;
};

void in_each_lane(const Recipe& recipe, const Collectors& collectors, Ledger& ledger,
                  const std::function<void(Lane&)>& work) {
  const auto described = collectors.describe();
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(recipe.scaling.lanes()));
  for (std::int64_t number = 0; number < recipe.scaling.lanes(); ++number) {
    threads.emplace_back([&, number] {
      try {
        // Made here because a plugin worker ends with the thread that started it.
        Lane lane(recipe, described, ledger, number, failed);
        work(lane);
      } catch (...) {
        if (!failed.exchange(true)) first_failure = std::current_exception();
      }
    });
  }
  threads.clear();
  if (first_failure) std::rethrow_exception(first_failure);
}

// The rounds that an earlier sweep began on a device that this one has too, and must end there.
std::map<std::int64_t, std::string> begun_rounds(const Recipe& recipe, const Ledger& ledger) {
  const auto& states = ledger.states();
  const auto devices = recipe.scaling.devices_in_use();
  std::map<std::int64_t, std::size_t> a_stored_cell;
  for (std::size_t cell = 0; cell < states.size(); ++cell) {
    for (const auto round : states[cell].done) a_stored_cell.try_emplace(round, cell);
  }
  std::map<std::int64_t, std::string> begun;
  for (const auto& stored : a_stored_cell) {
    const auto round = stored.first;
    if (std::ranges::none_of(states, [&](const CellState& state) { return state.needs(recipe, round); })) continue;
    const auto trial = read_trial_outline(ledger.paths(stored.second, round));
    const auto device = trial ? trial->placement.device.value_or("") : "";
    if (contains(devices, device)) begun[round] = device;
  }
  return begun;
}

}  // namespace

void run_rounds_side_by_side(const SweepPlan& plan, const Collectors& collectors, Ledger& ledger) {
  if (!ledger.has_work()) return;
  const auto& recipe = plan.recipe;
  const auto cells = std::ssize(plan.cells);
  const auto order_in = [&](std::int64_t round) {
    return round_order(plan.cells.size(), recipe.seed, static_cast<std::uint64_t>(round));
  };
  // Each lane starts at its own number, and then takes whatever is next.
  std::atomic<std::int64_t> next = recipe.scaling.lanes();
  if (recipe.scaling.devices.empty()) {
    return in_each_lane(recipe, collectors, ledger, [&](Lane& lane) {
      for (auto at = lane.number(); at < recipe.max_trials() * cells && lane.may_go_on(); at = next++)
        lane.run(order_in(at / cells)[static_cast<std::size_t>(at % cells)], at / cells);
    });
  }
  const auto begun = begun_rounds(recipe, ledger);
  in_each_lane(recipe, collectors, ledger, [&](Lane& lane) {
    const auto run_round = [&](std::int64_t round) {
      for (const auto cell : order_in(round)) lane.run(cell, round);
    };
    for (const auto& [round, device] : begun) {
      if (device == lane.device()) run_round(round);
    }
    for (auto round = lane.number(); round < recipe.max_trials() && lane.may_go_on(); round = next++) {
      if (!begun.contains(round)) run_round(round);
    }
  });
}

void run_cell_side_by_side(const SweepPlan& plan, const Collectors& collectors, Ledger& ledger, std::size_t cell) {
  if (!ledger.has_work(cell)) return;
  const auto& recipe = plan.recipe;
  std::atomic<std::int64_t> next = recipe.scaling.lanes();
  in_each_lane(recipe, collectors, ledger, [&](Lane& lane) {
    for (auto index = lane.number(); index < recipe.max_trials() && lane.may_go_on() && ledger.has_work(cell);
         index = lane.device() ? index + recipe.scaling.lanes() : next++) {
      lane.run(cell, index);
    }
  });
}

}  // namespace aorta
