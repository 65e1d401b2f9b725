#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/model/places.hpp"
#include "schemas/results/profile.hpp"
#include "support/enums.hpp"

namespace aorta {

// What one recording says should be changed. core/explain finds it, and core/report/words/findings.cpp says it.

enum class FindingKind : std::uint8_t {
  data_loading,
  host_work,
  sync,
  allocator,
  compilation,
  launch_bound,
  pageable_copy,
  exposed_copy,
  precision,
  alignment,
  attention,
  layout,
  optimizer,
  recomputation,
  fusion,
  slow_kernel,
  straggler,
  exposed_communication
};
constexpr auto names_of(FindingKind /*any*/) {
  return std::array{
      "data_loading",  "host_work",     "sync",      "allocator",   "compilation", "launch_bound",
      "pageable_copy", "exposed_copy",  "precision", "alignment",   "attention",   "layout",
      "optimizer",     "recomputation", "fusion",    "slow_kernel", "straggler",   "exposed_communication"};
}

// Which case of its kind a finding is, where the cases have different fixes.
enum class FindingCase : std::uint8_t {
  usual,
  has_workers,          // data_loading: the loader has workers, and they do not keep up
  garbage_collection,   // host_work
  anomaly_detection,    // host_work
  element_by_element,   // host_work
  upload,               // sync: the wait follows a small copy to the GPU
  download,             // pageable_copy and exposed_copy
  amid_half_precision,  // precision: the rest of the job uses 16 bits
  uses_tf32,            // precision: only 16 bits would be faster
  foreach,              // optimizer: it already handles many tensors at once
  no_framework,         // the program calls HIP or CUDA itself
  held_up,              // host_work: something else stops the thread, in another place each time
};
constexpr auto names_of(FindingCase /*any*/) {
  return std::array{"usual",        "has_workers", "garbage_collection",  "anomaly_detection", "element_by_element",
                    "upload",       "download",    "amid_half_precision", "uses_tf32",         "foreach",
                    "no_framework", "held_up"};
}

// Where in the program something happens. Whatever is not known is empty.
struct Where {
  std::string file{};
  std::optional<std::uint32_t> line{};
  bool is_first_line = false;  // the line is where the function starts
  std::string function{};      // the innermost of the user's own
  std::string through{};       // the innermost function of a framework that it called
  std::string module{};
  std::string operator_name{};
  std::string shapes{};
  std::string call{};
  std::string kernel{};
  std::optional<std::int64_t> rank{};

  void fields(Fields& field) {
    field.if_any("file", file);
    field.if_any("line", line);
    field.if_any("is_first_line", is_first_line);
    field.if_any("function", function);
    field.if_any("through", through);
    field.if_any("module", module);
    field.if_any("operator", operator_name);
    field.if_any("shapes", shapes);
    field.if_any("call", call);
    field.if_any("kernel", kernel);
    field.if_any("rank", rank);
  }
};

// What a rule saw, in one step of one rank.
struct Observed {
  FindingCase variety = FindingCase::usual;
  double count = 0;    // of the waits, copies, calls or kernels
  double time_ns = 0;  // that they take, which is not what removing them gains
  double bytes = 0;
  std::int64_t dimension = 0;  // that is not aligned
  std::optional<double> share_of_peak{};
  std::optional<Limiter> counters{};  // what they say holds a kernel back

  AORTA_FIELDS(variety, count, time_ns, bytes, dimension, share_of_peak, counters)
};

// One thing to change. It has no gains if the replay does not fit the recording.
struct Finding {
  FindingKind kind = FindingKind::host_work;
  Where where{};
  Observed observed{};
  std::optional<double> gain_ns{};  // of this fix alone, in a step without the profiler
  std::optional<double> gain_low_ns{};
  std::optional<double> gain_high_ns{};
  std::optional<double> step_after_ns{};  // this fix and all before it

  AORTA_FIELDS(kind, gain_ns, gain_low_ns, gain_high_ns, step_after_ns, where, observed)
};

struct StepEstimate {
  double recorded_ns = 0;
  std::optional<double> unprofiled_ns{};
  bool measured = false;  // bare steps were timed

  AORTA_FIELDS(recorded_ns, unprofiled_ns, measured)
};

// A stretch of the replayed steps, for a timeline to draw.
struct MarkedSpan {
  static constexpr bool is_tuple = true;

  std::string name;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;

  void fields(Fields& field) {
    field.item(name);
    field.item(start_ns);
    field.item(end_ns);
  }
};

struct Diagnosis {
  StepEstimate step{};
  std::size_t steps = 0;   // that were replayed; 0 if the whole recording stands for one
  double replayed_ns = 0;  // with the profiler's cost left in, and so near the recorded step if the replay fits
  bool fits = false;
  bool has_gpu_work = false;
  bool has_calls = false;
  bool has_operators = false;
  bool has_shapes = false;
  bool has_frames = false;
  std::vector<Finding> findings{};   // in the order in which to fix them
  std::vector<ModuleRow> modules{};  // in one step
  NamedList<double> operators{};     // the GPU time in one step of the chief outermost ones
  NamedList<double> classes{};       // likewise of each class of kernels
  // These two are only filled for `aorta explain`.
  std::vector<MarkedSpan> critical_path{};
  std::vector<MarkedSpan> marks{};  // named by the findings' kinds

  AORTA_FIELDS(step, steps, replayed_ns, fits, has_gpu_work, has_calls, has_operators, has_shapes, has_frames, findings,
               modules, operators, classes, critical_path, marks)
};

}  // namespace aorta
