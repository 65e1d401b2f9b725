#pragma once

#include <variant>

#include "core/model/facts/figures.hpp"
#include "schemas/results/verdicts.hpp"

// Why a time changed. core/judge/causes finds out, and core/report/words/causes.cpp says it.
namespace aorta {

namespace causes {

// The number of launches changed.
struct Launches {
  double change = 0;
  std::optional<std::string> kernel_class;  // that has most of the change
  AORTA_FACT("launches", change, kernel_class)
};

struct OneKernel {
  AttributedKernel kernel;
  AORTA_FACT("one_kernel", kernel)
};

struct KernelClass {
  std::string name;
  double baseline_ns = 0;
  double candidate_ns = 0;
  AORTA_FACT("kernel_class", name, baseline_ns, candidate_ns)
};

// No kernel or class has much of the change.
struct ManyKernels {
  AORTA_FACT("many_kernels")
};

// The copies or collectives take as long as before, and kernels run beside more or less of them.
struct Overlap {
  bool is_hidden_now = false;
  AORTA_FACT("overlap", is_hidden_now)
};

struct Collective {
  std::string name;
  AORTA_FACT("collective", name)
};

// The same bytes are copied from another kind of host memory.
struct Paging {
  double bytes = 0;
  bool is_pageable_now = false;
  AORTA_FACT("paging", bytes, is_pageable_now)
};

struct CopiedBytes {
  double change = 0;
  std::optional<std::string> copy;  // the kind that has most of it
  AORTA_FACT("copied_bytes", change, copy)
};

struct CopyRate {
  double bytes = 0;
  double baseline_gb_per_s = 0;
  double candidate_gb_per_s = 0;
  AORTA_FACT("copy_rate", bytes, baseline_gb_per_s, candidate_gb_per_s)
};

// The host waits for the GPU more or less often, or for longer.
struct Waits {
  std::optional<double> change;  // in their number
  std::optional<std::string> place;
  AORTA_FACT("waits", change, place)
};

struct HostWork {
  std::string place;
  AORTA_FACT("host_work", place)
};

using Detail = std::variant<Launches, OneKernel, KernelClass, ManyKernels, Overlap, Collective, Paging, CopiedBytes,
                            CopyRate, Waits, HostWork>;

}  // namespace causes

namespace hints {

struct FuseLaunches {
  AORTA_FACT("fuse_launches")
};

struct PinMemory {
  AORTA_FACT("pin_memory")
};

struct UseLoaderWorkers {
  AORTA_FACT("use_loader_workers")
};

// No marker covers the time that the host spent.
struct AddMarkers {
  AORTA_FACT("add_markers")
};

// The other ranks wait for this one.
struct AwaitedRank {
  std::int64_t rank = 0;
  AORTA_FACT("awaited_rank", rank)
};

// The recording has no API calls, which would tell why the GPU was idle.
struct RecordMore {
  bool lacks_copies = false;
  std::optional<std::string> option;  // of the collector, that would record them
  AORTA_FACT("record_more", lacks_copies, option)
};

using Hint = std::variant<FuseLaunches, PinMemory, UseLoaderWorkers, AddMarkers, AwaitedRank, RecordMore>;

}  // namespace hints

// One part of a change in time, with what lies behind it and what to do about it.
struct ExplainedCause {
  CauseShare part;
  std::optional<causes::Detail> detail{};
  std::optional<hints::Hint> hint{};
  std::string module{};         // that has most of a change in kernel time, if one does
  std::string operator_name{};  // likewise
};

// A change in a step, or in a whole recording, divided among the causes that stand out of the noise.
struct Explanation {
  TimeChange time;
  std::vector<ExplainedCause> causes{};  // largest first
  // The change without the profiler, if the recording hides or reverses it. The causes are then shares of this, and
  // those that go its way come first.
  std::optional<double> hidden_change_ns{};
};

// The kernel that has most of a change in GPU time.
struct ChiefKernel {
  std::optional<AttributedKernel> kernel;  // none if the change is spread over many
  double share = 0;

  AORTA_FIELDS(kernel, share)
};

}  // namespace aorta
