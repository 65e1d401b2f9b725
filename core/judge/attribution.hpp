#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/store/run.hpp"

namespace aorta {

struct KernelMean {
  double calls = 0;  // NaN if not known
  double total_ns = 0;
};
using KernelMeans = std::map<std::uint32_t, KernelMean>;

// Each kernel's calls and time in a typical passing trial. Whole trials are trimmed, by their total GPU time, so
// that an outlier is resisted and the kernels still add up.
KernelMeans typical_kernels(const StoredCell& cell);

struct CounterChange {
  std::string metric;
  std::string title;
  std::string unit;
  double before;
  double after;
};

struct KernelChange {
  std::uint32_t kernel;
  std::optional<std::uint32_t> replaces{};  // a vanished kernel that seems to have done this one's job
  KernelMean before{};
  KernelMean after{};
  std::vector<CounterChange> counters{};  // that may explain it, largest first

  double delta_ns() const { return after.total_ns - before.total_ns; }
  // The part of the change that is due to the number of calls, at the old time per call. The rest is due to the
  // time per call.
  double from_calls_ns() const;
  // "changed", "appeared", "vanished" or "replaced"
  const char* kind() const;
};

// The changes add up to the change in GPU time. Largest first.
std::vector<KernelChange> attribute_change(const KernelMeans& before, const KernelMeans& after, const Strings& names);

}  // namespace aorta
