#include "core/trace/split/collective_waits.hpp"

#include <numeric>

namespace aorta {
namespace {

using GroupWaits = std::map<const SweptDevice*, std::int64_t>;

// A rank may have several files, one for each window that was recorded. Those of one window belong together.
std::vector<std::vector<SweptDevice*>> split_into_windows(std::vector<SweptDevice*> devices) {
  std::ranges::stable_sort(devices, {}, [](const SweptDevice* device) { return device->sweep.end_ns(); });
  std::map<std::tuple<std::string, std::optional<std::int64_t>, std::optional<std::int64_t>>, std::size_t> seen;
  std::vector<std::vector<SweptDevice*>> windows;
  for (auto* device : devices) {
    const auto window = device->row.rank ? seen[{device->row.host, device->row.rank, device->row.device}]++ : 0;
    windows.resize(std::max(windows.size(), window + 1));
    windows[window].push_back(device);
  }
  return windows;
}

void match_collectives(const std::vector<SweptDevice*>& window, const NameTable& names,
                       std::map<aorta_name, GroupWaits>& waits) {
  std::map<std::pair<aorta_name, aorta_name>, std::vector<SweptDevice*>> members;
  for (auto* device : window) {
    for (const auto& [key, lengths] : device->sweep.collectives()) members[key].push_back(device);
  }
  for (const auto& [key, peers] : members) {
    const auto lengths_of = [&, key = key ](const SweptDevice* device) -> const auto& {
      return device->sweep.collectives().at(key);
    };
    auto shortest = lengths_of(peers.front());
    const bool are_as_many =
        std::ranges::all_of(peers, [&](const auto* peer) { return lengths_of(peer).size() == shortest.size(); });
    // Without a group, a kernel that only some ranks run may serve several. A send has one peer, which is not recorded.
    const bool are_peers = (key.first != 0 || peers.size() == window.size()) &&
                           (peers.size() == 2 || !has_text(names.text(key.second), "SendRecv"));
    if (peers.size() < 2 || !are_as_many || !are_peers) continue;
    for (const auto* peer : peers)
      std::ranges::transform(shortest, lengths_of(peer), shortest.begin(),
                             [](auto a, auto b) { return std::min(a, b); });
    const auto transfer = std::accumulate(shortest.begin(), shortest.end(), std::int64_t{0});
    for (auto* peer : peers) {
      const auto wait = std::accumulate(lengths_of(peer).begin(), lengths_of(peer).end(), -transfer);
      peer->row.collective_transfer_ns = peer->row.collective_transfer_ns.value_or(0) + transfer;
      peer->row.collective_wait_ns = peer->row.collective_wait_ns.value_or(0) + wait;
      waits[key.first][peer] += wait;
    }
  }
}

// The rank that waits least, if it waits under half as long as any other, and by 1% of the time.
std::optional<AwaitedInGroup> find_awaited(const GroupWaits& waits) {
  std::map<std::int64_t, std::int64_t> by_rank;
  std::map<std::int64_t, std::int64_t> counted_ns;
  for (const auto& [device, wait] : waits) {
    if (!device->row.rank) return std::nullopt;
    const auto& sweep = device->sweep;
    by_rank[*device->row.rank] += wait;
    counted_ns[*device->row.rank] += (sweep.steps().count() > 0 ? sweep.steady() : sweep.whole()).parts.total();
  }
  std::vector<std::pair<std::int64_t, std::int64_t>> sorted;
  for (const auto& [rank, wait] : by_rank) sorted.emplace_back(wait, rank);
  std::ranges::sort(sorted);
  if (sorted.size() < 2) return std::nullopt;
  const auto [least, rank] = sorted.front();
  if (sorted[1].first - least <= std::max(counted_ns[rank] / 100, least)) return std::nullopt;
  std::int64_t all = -least;
  for (const auto& each : sorted) all += each.first;
  return AwaitedInGroup{"", rank, all / (std::ssize(sorted) - 1)};
}

}  // namespace

void find_collective_waits(const std::vector<SweptDevice*>& devices, const NameTable& names, Timeline& timeline) {
  std::map<aorta_name, GroupWaits> waits;
  for (const auto& window : split_into_windows(devices)) match_collectives(window, names, waits);
  for (const auto& [group, of_group] : waits) {
    if (const auto awaited = find_awaited(of_group))
      timeline.awaited.emplace_back(*awaited).group = group != 0 ? names.text(group) : "";
  }
  if (timeline.awaited.empty()) return;
  std::ranges::sort(timeline.awaited, {},
                    [](const AwaitedInGroup& each) { return std::pair(-each.wait_ns, std::string_view(each.group)); });
  // A rank may be late in one group because it waited in another. The one that is to blame waits least of all.
  std::map<std::int64_t, std::int64_t> all_waits;
  for (const auto* device : devices)
    all_waits[device->row.rank.value_or(-1)] += device->row.collective_wait_ns.value_or(0);
  timeline.awaited_rank = std::ranges::min_element(timeline.awaited, {}, [&](const AwaitedInGroup& each) {
                            return all_waits[each.rank];
                          })->rank;
}

}  // namespace aorta
