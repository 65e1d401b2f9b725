#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Each kernel's calls and time in a typical passing trial. Whole trials are trimmed, by their total GPU time, so
// that an outlier is resisted and the kernels still add up.
KernelMeans typical_kernels(const StoredCell& cell);

// One kernel in the baseline and in the candidate.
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
  ChangeKind kind() const;
};

// The changes add up to the change in GPU time. Largest first.
std::vector<KernelChange> attribute_change(const KernelMeans& before, const KernelMeans& after, const Strings& names);
AttributedKernel named_change(const Run& run, const KernelChange& change, double whole_change_ns);
// The largest change that goes the way of the total. Nothing if there is none.
std::optional<ChiefKernel> find_chief_kernel(const Run& run, const std::vector<KernelChange>& changes);

// The largest of them, by name.
Attribution list_changes(const Run& run, const StoredCell& cell, const std::vector<KernelChange>& changes);

}  // namespace aorta
