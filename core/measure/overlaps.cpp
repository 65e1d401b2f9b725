#include "core/measure/overlaps.hpp"

#include <algorithm>
#include <map>

namespace aorta {

namespace {

constexpr std::size_t sample_size = 64;
// Fewer launches can be alike by design.
constexpr std::size_t least_shared = 3;

bool may_hold(const SampledProcess& whole, const SampledProcess& part) {
  const auto& one = whole.identity;
  const auto& other = part.identity;
  return whole.calls > part.calls &&
         (one.rank == other.rank || one.rank == AORTA_NO_RANK || other.rank == AORTA_NO_RANK) &&
         (one.pid == other.pid || one.pid == 0 || other.pid == 0 || one.is_alone);
}

}  // namespace

void LaunchSample::insert(std::uint64_t hash) {
  const auto at = std::ranges::lower_bound(hashes_, hash);
  if (at != hashes_.end() && *at == hash) return;
  hashes_.insert(at, hash);
  if (hashes_.size() <= sample_size) return;
  limit_ = hashes_.back();
  hashes_.pop_back();
}

void LaunchSample::merge(const LaunchSample& other) {
  limit_ = std::min(limit_, other.limit_);
  for (const auto hash : other.hashes_) {
    if (hash < limit_) insert(hash);
  }
  std::erase_if(hashes_, [&](std::uint64_t hash) { return hash >= limit_; });
}

std::size_t LaunchSample::count_within(const LaunchSample& other) const {
  const std::span visible(hashes_.begin(), std::ranges::lower_bound(hashes_, other.limit_));
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      visible, [&](std::uint64_t hash) { return std::ranges::binary_search(other.hashes_, hash); }));
  // Damage may have made up a launch.
  return shared + shared / 16 >= visible.size() ? shared : 0;
}

std::set<std::uint64_t> find_overlaps(const std::vector<SampledProcess>& processes) {
  std::map<std::uint64_t, const SampledProcess*> largest_by_hash;
  for (const auto& process : processes) {
    for (const auto hash : first_of(process.sample.hashes(), processes.size() > 256 ? 4 : sample_size)) {
      auto& largest = largest_by_hash[hash];
      if (largest == nullptr || process.calls > largest->calls) largest = &process;
    }
  }
  std::map<const SampledProcess*, std::vector<const SampledProcess*>> parts;
  for (const auto& process : processes) {
    if (process.sample.hashes().empty()) continue;
    const auto* whole = largest_by_hash[process.sample.hashes().front()];
    if (may_hold(*whole, process) && process.sample.count_within(whole->sample) >= least_shared)
      parts[whole].push_back(&process);
  }
  std::set<std::uint64_t> keys;
  for (const auto& [whole, own] : parts) {
    std::uint64_t calls = 0;
    for (const auto* part : own) calls += part->calls;
    // Parts that make up the whole know more than it does, such as their ranks.
    if (calls == whole->calls) keys.insert(whole->key);
    for (const auto* part : own) {
      if (calls != whole->calls) keys.insert(part->key);
    }
  }
  return keys;
}

}  // namespace aorta
