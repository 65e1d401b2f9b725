#pragma once

#include "schemas/results/terms.hpp"

namespace aorta {

// The parts of a trial's summary that the results repeat. A figure that is not known is absent.

// All the calls of one name: a kernel, an API call, a copy or a marker.
struct SeriesRow {
  std::string name;
  std::optional<std::int64_t> calls;
  std::optional<std::int64_t> total_ns;
  std::optional<double> mean_ns;
  std::optional<double> median_ns;
  std::optional<double> p99_ns;
  std::optional<std::int64_t> min_ns;
  std::optional<std::int64_t> max_ns;
  std::optional<double> share;
  std::uint64_t untimed_calls = 0;
  std::uint64_t bytes = 0;
  std::uint64_t pageable_bytes = 0;
  bool quantiles_approximate = false;

  void fields(Fields& field);
};

struct TallyRow {
  std::string name;
  std::optional<std::int64_t> calls;
  std::optional<std::int64_t> total_ns;

  void fields(Fields& field);
};

struct OperatorRow : SeriesRow {
  std::string path;
  std::size_t depth = 0;
  std::string source;
  std::vector<TallyRow> kernels;  // launched by this operator itself
  std::vector<TallyRow> shapes;   // of its inputs, those with the most time
  std::optional<double> tflops;

  void fields(Fields& field);
};

// How often the program counter was found at one instruction of the kernel `name`.
struct InstructionRow {
  std::string name;
  std::string instruction;
  std::string source;
  std::optional<std::uint64_t> offset;
  std::uint64_t samples = 0;
  double share = 0;

  void fields(Fields& field);
};

struct CounterTotal {
  double total = 0;
  double mean = 0;  // of a dispatch

  void fields(Fields& field);
};

// A metric that is derived from counters.
struct MetricFigure {
  double value = 0;
  std::string unit;
  std::optional<double> peak;
  bool impossible = false;

  void fields(Fields& field);
};

struct DescribedFigure : MetricFigure {
  std::string title;
  std::string table;
  Direction better = Direction::neither;
  bool is_cause = false;                          // a change in it can explain a change in time
  std::vector<std::optional<double>> channels{};  // of the L2 cache, where the value is their mean

  void fields(Fields& field);
};

// What holds a kernel back, judged by the metric that is nearest its peak.
struct Limiter {
  std::optional<std::string> resource{};  // none if even that one is far from it
  std::string metric;
  double share = 0;
  std::string text{};

  void fields(Fields& field);
};

// A box of the memory chart. Its lists give the id of a metric for each label.
struct MemoryStage {
  std::string title;
  std::int64_t level = 0;  // the compute units are at 0
  bool ends = false;       // nothing leads on to the next level
  NamedList<std::string> traffic{};
  NamedList<std::string> figures{};
  NamedList<std::string> onward{};

  void fields(Fields& field);
};

enum class Bound { memory, compute };
constexpr auto names_of(Bound /*any*/) { return std::array{"memory", "compute"}; }

struct RooflineLevel {
  std::optional<double> bytes;
  std::optional<double> intensity;
  std::optional<double> attainable_gflops;
  std::optional<Bound> bound;
  std::optional<std::string> reason;  // why there are no bytes

  void fields(Fields& field);
};

// Counts are per dispatch.
struct RooflinePoint {
  double flops = 0;
  std::optional<double> gflops;
  std::optional<double> peak_gflops;
  std::optional<std::string> unit;
  std::optional<Bound> bound;
  std::optional<double> reached;
  NamedList<RooflineLevel> levels;
  std::optional<std::string> reason;  // why there is no bound

  RooflineLevel memory() const { return value_named(levels, "hbm"); }
  void fields(Fields& field);
};

struct Roofs {
  std::string data_type;
  std::optional<double> vector_gflops;
  std::optional<double> matrix_gflops;
  NamedList<std::optional<double>> bandwidths;  // in GB/s

  std::optional<double> memory_bandwidth() const { return value_named(bandwidths, "hbm"); }
  void fields(Fields& field);
};

struct CountedKernel {
  std::string name;
  std::optional<std::int64_t> total_ns;
  NamedList<CounterTotal> counters;
  std::optional<RooflinePoint> roofline;
  std::optional<Limiter> limiter;

  void fields(Fields& field);
};

// What a summary has beyond figures that can be compared: titles and peaks of metrics, the roofline, the operator
// tree and sampled instructions.
struct Profile {
  std::optional<std::string> architecture;
  std::optional<NamedList<DescribedFigure>> metrics;
  std::optional<NamedList<CounterTotal>> counters;
  std::optional<Roofs> roofs;
  std::vector<MemoryStage> memory;
  std::optional<std::vector<OperatorRow>> operators;
  std::optional<double> operator_coverage;
  std::optional<std::vector<InstructionRow>> instructions;
  std::vector<CountedKernel> kernels;

  // Null if there is no such metric.
  const DescribedFigure* metric(std::string_view id) const { return metrics ? find_named(*metrics, id) : nullptr; }
  void fields(Fields& field);
};

// A mean over trials. It is exact where it is whole, as it is for one trial.
using Mean = std::optional<long double>;

struct RankRow {
  std::int64_t rank = 0;
  std::optional<std::string> host;
  Mean calls;
  Mean total_ns;
  Mean compute_ns;
  Mean collective_ns;
  std::optional<double> collective_share;

  void fields(Fields& field);
};

struct StragglerKernel {
  std::string name;
  Mean calls;
  Mean total_ns;
  Mean others_ns;
  Mean excess_ns;

  void fields(Fields& field);
};

struct RankBalance {
  std::size_t rank_count = 0;
  std::int64_t trials = 0;
  std::optional<double> imbalance;
  std::optional<double> collective_share;
  std::optional<std::int64_t> straggler;
  std::optional<std::int64_t> straggler_trials;
  std::vector<StragglerKernel> straggler_kernels;

  void fields(Fields& field);
};

}  // namespace aorta
