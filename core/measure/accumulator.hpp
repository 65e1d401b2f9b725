#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/measure/overlaps.hpp"
#include "core/measure/overlong.hpp"
#include "core/measure/repeats.hpp"
#include "core/measure/series.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

// What all the accumulators of one read share.
struct SummingRules {
  const Filter& filter;
  const NameTable& names;

  std::atomic<std::uint64_t> records_seen{0};

  // Beyond this many records quantiles come from histograms, so that memory stays flat.
  bool is_large() const { return records_seen.load(std::memory_order_relaxed) > 500'000; }
};

// Filters and sums the records of one process. Each stream fills one without locks; they are merged when it closes.
class Accumulator {
 public:
  struct Launch {
    std::uint64_t dispatch_id;
    std::int64_t start_ns;
    std::int64_t duration_ns;  // -1 if untimed
    auto operator<=>(const Launch&) const = default;
  };

  // One kernel on one device.
  struct Kernel {
    aorta_name name = 0;
    std::int32_t device = AORTA_NO_DEVICE;
    bool kept = false;
    std::uint32_t next_of_name = 0;  // index + 1 of the same kernel on another device
    Series series{};
    // Rows come in any order, so a launch's number is not known before the end. Those that the filter singles
    // out by number are the earliest, and wait here in a max-heap of bounded size.
    std::vector<Launch> earliest{};
  };

  explicit Accumulator(SummingRules& rules) : rules_(rules), deciding_(rules.filter.deciding_launches()) {}

  void add(std::span<const aorta_dispatch> records);
  void add(std::span<const aorta_range> records);
  void add(std::span<const aorta_copy> records);
  void add(std::span<const aorta_total> records);
  void merge(Accumulator&& other);
  // Call once, after the last merge.
  void number_launches();

  std::vector<Kernel>& kernels() { return kernels_; }
  // Keyed by kind and name.
  std::map<std::pair<std::uint32_t, aorta_name>, Series>& others() { return others_; }
  const Fingerprints& fingerprints() const { return fingerprints_; }
  const LaunchSample& sample() const { return sample_; }
  const OverlongWatch& overlong() const { return overlong_; }

 private:
  Kernel& kernel(aorta_name name, std::int32_t device);
  Kernel& new_kernel(aorta_name name, std::int32_t device);
  void offer(Kernel& kernel, Launch launch);
  static void count(Kernel& kernel, const Launch& launch);
  Series& other(std::uint32_t kind, aorta_name name, bool is_large);

  SummingRules& rules_;
  std::uint64_t deciding_;
  std::vector<std::uint32_t> first_of_name_;  // index + 1 into kernels_
  std::vector<Kernel> kernels_;
  std::map<std::pair<std::uint32_t, aorta_name>, Series> others_;
  Fingerprints fingerprints_{};
  LaunchSample sample_;
  OverlongWatch overlong_;
};

}  // namespace aorta
