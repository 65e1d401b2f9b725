#pragma once

#include <set>
#include <vector>

#include "core/measure/records.hpp"

namespace aorta {

// A fair sample of one process's launches: those with the lowest hashes. Two recordings of one run agree on it.
class LaunchSample {
 public:
  void add(const aorta_dispatch& launch) {
    // Files may count from different whole seconds.
    auto hash = static_cast<std::uint64_t>(launch.start_ns % 1'000'000'000) +
                (static_cast<std::uint64_t>(launch.end_ns - launch.start_ns) << 30U);
    hash *= 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 32U) ^ launch.name) * 0xD6E8FEB86659FD93U;
    if (hash < limit_) insert(hash);
  }
  void merge(const LaunchSample& other);

  const std::vector<std::uint64_t>& hashes() const { return hashes_; }
  // How many of its launches the other has, if that has all of them that its sample could show; else 0.
  std::size_t count_within(const LaunchSample& other) const;

 private:
  void insert(std::uint64_t hash);

  std::vector<std::uint64_t> hashes_;  // sorted
  std::uint64_t limit_ = UINT64_MAX;
};

struct SampledProcess {
  ProcessIdentity identity;
  std::uint64_t calls;
  std::uint64_t key;  // the same in any read
  LaunchSample sample;
};

// The keys of the processes whose launches others have too: a copy that was cut short, or a file merged from the rest.
std::set<std::uint64_t> find_overlaps(const std::vector<SampledProcess>& processes);

}  // namespace aorta
