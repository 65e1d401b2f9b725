#include "plugins/collectors/rocprofv3/packing.hpp"

#include <map>

#include "plugins/shared/rocm/counter_columns.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {
namespace {

// Stands for a block with one slot, since no two level counters can share a pass.
constexpr const char* level_block = "level";

using Slots = std::map<std::string, int>;

bool is_level(std::string_view counter) {
  return counter.starts_with("SQ") && has_text(counter, "LEVEL") && !counter.ends_with("_sum") &&
         !counter.ends_with(']');
}

// What takes a slot: all channels of a counter share one, and a level counter stands for its accumulator too.
std::string item_of(std::string_view counter) {
  if (counter.ends_with(']')) return std::string(counter.substr(0, counter.find('['))) + "[]";
  if (counter.ends_with(rocm::accumulator_suffix) && is_level(counter))
    counter.remove_suffix(rocm::accumulator_suffix.size());
  return std::string(counter);
}

// What each counter takes of the slots in the GPU's blocks.
class SlotCosts {
 public:
  SlotCosts(const Hardware& hardware, const Strings& items) {
    // Each further counter of this block reads 0 there.
    if (hardware.architecture.starts_with("gfx115")) available_["TCP"] = 1;
    for (const auto& item : items) {
      auto& cost = costs_[item] = cost_of(hardware, item);
      std::erase_if(cost, [&](const auto& part) { return !available_.contains(part.first); });
      if (least_passes({item}) > 1)
        throw sdk::Invalid(text_of("{} is made of more counters than {} can count at once; ask for its parts", item,
                                   hardware.architecture));
    }
  }

  std::size_t least_passes(const Strings& items) const {
    Slots wanted;
    for (const auto& item : items) {
      for (const auto& [block, count] : costs_.at(item)) wanted[block] += count;
    }
    int passes = 1;
    for (const auto& [block, count] : wanted) passes = std::max(passes, (count - 1) / available_.at(block) + 1);
    return passes;
  }

  bool is_wide(const std::string& item) const {
    const auto& cost = costs_.at(item);
    return cost.size() > 1 || (!cost.empty() && cost.begin()->second > 1);
  }

 private:
  // Without the profiler's definitions, only the best known of its derived counters are charged.
  static Slots cost_of(const Hardware& hardware, const std::string& item) {
    if (is_level(item)) return {{"SQ", 2}, {level_block, 1}};
    if (hardware.catalog != nullptr && hardware.catalog->has(item)) return hardware.catalog->slots(item);
    const bool is_rdna = hardware.architecture.starts_with("gfx1");
    if (item == "FETCH_SIZE" || item == "FetchSize") return is_rdna ? Slots{{"GL2C", 4}} : Slots{{"TCC", 3}};
    if (item.starts_with("MeanOccupancy")) return {{"SQ", 2}, {"GRBM", 1}};
    if (item.ends_with("Latency")) return {{"SQ", 3}};
    if (item == "WRITE_SIZE" || item == "WriteSize" || item == "L2CacheHit") return {{is_rdna ? "GL2C" : "TCC", 2}};
    return {{item.starts_with("SQC_") ? "SQ" : item.substr(0, item.find('_')), 1}};
  }

  Slots available_{{"SQ", 8},   {"TA", 2},   {"TD", 2},   {"TCP", 4},      {"TCC", 4},  {"CPC", 2},
                   {"CPF", 2},  {"SPI", 6},  {"GRBM", 2}, {"GDS", 4},      {"GCEA", 2}, {"GL1A", 4},
                   {"GL1C", 4}, {"GL2A", 4}, {"GL2C", 4}, {level_block, 1}};
  std::map<std::string, Slots> costs_;
};

Strings united(Strings items, const Strings& more) {
  for (const auto& item : more) append_unique(items, item);
  return items;
}

bool add_if_it_fits(const SlotCosts& costs, Strings& pass, const Strings& items) {
  auto both = united(pass, items);
  if (costs.least_passes(both) > 1) return false;
  pass = std::move(both);
  return true;
}

// Disjoint sets that each fit one pass. Small groups come first, since those are the ratios that suffer most.
std::vector<Strings> make_clusters(const SlotCosts& costs, std::vector<Strings> groups) {
  std::ranges::stable_sort(groups, {}, &Strings::size);
  std::vector<Strings> clusters;
  for (const auto& group : groups) {
    const auto overlaps = [&](const Strings& cluster) {
      return std::ranges::find_first_of(cluster, group) != cluster.end();
    };
    Strings merged;
    for (const auto& cluster : clusters) {
      if (overlaps(cluster)) merged = united(merged, cluster);
    }
    if (!add_if_it_fits(costs, merged, group)) continue;
    std::erase_if(clusters, overlaps);
    clusters.push_back(std::move(merged));
  }
  return clusters;
}

bool place(const SlotCosts& costs, std::vector<Strings>& passes, const Strings& items) {
  return std::ranges::any_of(passes, [&](Strings& pass) { return add_if_it_fits(costs, pass, items); });
}

std::vector<Strings> pack_items(const SlotCosts& costs, const Strings& items, std::vector<Strings> clusters) {
  const auto is_wide = [&](const std::string& item) { return costs.is_wide(item); };
  // What takes several slots goes first, even alone: single slots can then fill any gap, so no pass is ever added.
  for (const auto& item : items) {
    if (std::ranges::none_of(clusters, [&](const Strings& cluster) { return contains(cluster, item); }))
      clusters.push_back({item});
  }
  std::ranges::stable_sort(clusters, std::greater(), [&](const Strings& cluster) {
    return std::pair(std::ranges::any_of(cluster, is_wide), cluster.size());
  });
  std::vector<Strings> passes(costs.least_passes(items));
  Strings left_over;
  for (const auto& cluster : clusters) {
    if (!place(costs, passes, cluster)) left_over = united(left_over, cluster);
  }
  std::ranges::stable_partition(left_over, is_wide);
  for (const auto& item : left_over) {
    if (!place(costs, passes, {item})) passes.push_back({item});
  }
  return passes;
}

}  // namespace

std::vector<Strings> pack_counters(const Hardware& hardware, const std::vector<Strings>& groups,
                                   const Strings& fillers) {
  Strings counters;
  Strings items;
  std::vector<Strings> item_groups;
  for (const auto& group : groups) {
    auto& own = item_groups.emplace_back();
    for (const auto& counter : group) {
      if (contains(rocm::launch_figure_names, counter) || counter == "SQ_ACCUM_PREV_HIRES") continue;
      append_unique(counters, counter);
      append_unique(own, item_of(counter));
    }
    items = united(items, own);
  }
  if (items.empty() && fillers.empty()) return {};
  const SlotCosts costs(hardware, united(items, fillers));
  auto passes = pack_items(costs, items, make_clusters(costs, item_groups));
  for (const auto& filler : fillers) {
    if (!contains(items, filler) && place(costs, passes, {filler})) counters.push_back(filler);
  }

  std::vector<Strings> lists(passes.size());
  for (const auto& counter : counters) {
    const auto item = item_of(counter);
    auto& list =
        lists[std::ranges::find_if(passes, [&](const Strings& pass) { return contains(pass, item); }) - passes.begin()];
    list =
        united(list, is_level(item) ? Strings{item, item + std::string(rocm::accumulator_suffix)} : Strings{counter});
  }
  return lists;
}

}  // namespace aorta::rocprofv3
