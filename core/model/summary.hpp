#pragma once

#include "core/model/facts/findings.hpp"
#include "schemas/results/profile.hpp"
#include "schemas/results/timeline.hpp"

namespace aorta {

// What the records of one read add up to. A trial stores it, and `aorta analyze` prints it.

struct KernelRow : SeriesRow {
  std::optional<NamedList<CounterTotal>> counters;
  std::optional<NamedList<MetricFigure>> metrics;
  std::optional<RooflinePoint> roofline;
  std::optional<Limiter> limiter;
  double step_calls = 0;  // in one steady step of one device
  double step_ns = 0;

  void fields(Fields& field);
};

// The collectives of one operation in one process group.
struct CollectiveRow {
  std::string name;
  std::string group;
  std::uint32_t group_size = 0;
  std::int64_t calls = 0;
  std::int64_t total_ns = 0;
  std::uint64_t bytes = 0;

  // In GB/s, as nccl-tests define it.
  std::optional<double> bus_bandwidth() const;
  void fields(Fields& field);
};

struct Gap {
  std::int64_t start_ns = 0;
  std::int64_t length_ns = 0;
  std::string after;
  std::string before;

  void fields(Fields& field);
};

// One device from its first kernel's or copy's start to its last one's end.
struct Occupancy {
  std::int64_t span_ns = 0;
  std::int64_t busy_ns = 0;
  std::int64_t idle_ns = 0;
  std::int64_t overlapped_ns = 0;
  std::vector<Gap> longest_gaps;

  void fields(Fields& field);
};

using DeviceAttributes = NamedList<std::string>;

struct DeviceRow {
  std::string host;
  std::int32_t device = 0;
  std::string name;
  std::optional<std::int64_t> calls;
  std::optional<std::int64_t> total_ns;
  std::optional<double> share;
  std::optional<DeviceAttributes> attributes;
  std::optional<Occupancy> occupancy;

  void fields(Fields& field);
};

struct ProcessKernel {
  static constexpr bool is_tuple = true;
  std::size_t kernel = 0;  // into the summary's
  std::optional<std::int64_t> calls;
  std::optional<std::int64_t> total_ns;

  void fields(Fields& field);
};

// The kernels that one process ran on one device.
struct ProcessRow {
  std::string host;
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> device;
  std::optional<std::int64_t> calls;
  std::optional<std::int64_t> total_ns;
  std::optional<double> share;
  std::vector<ProcessKernel> kernels;  // empty in a lone process, which would only repeat the summary's

  void fields(Fields& field);
};

// A collector's own figure.
struct Scalar {
  std::string name;
  double value = 0;
  std::string unit;
  Direction better = Direction::neither;

  void fields(Fields& field);
};

struct MissingMetric {
  std::string title;
  std::string table;
  std::string reason;
  bool is_uncounted = false;  // the reason is that its counters were not collected

  void fields(Fields& field);
};

struct DispatchRow {
  std::string name;
  std::uint64_t launch = 0;
  std::int32_t device = 0;
  std::optional<double> total_ns;
  std::optional<RooflinePoint> roofline;

  void fields(Fields& field);
};

struct Summary {
  std::optional<std::int64_t> dispatch_count;
  std::optional<std::int64_t> gpu_time_ns;
  std::uint64_t untimed_dispatches = 0;
  std::size_t kernels_before_filter = 0;
  std::vector<KernelRow> kernels;  // longest first, like the other lists
  std::vector<DeviceRow> devices;
  std::vector<ProcessRow> processes;
  std::vector<RankRow> ranks;
  std::optional<RankBalance> rank_balance;
  std::vector<SeriesRow> api_calls;
  std::vector<SeriesRow> copies;
  std::vector<SeriesRow> markers;
  std::vector<CollectiveRow> collectives;
  std::optional<Timeline> timeline;
  std::optional<std::vector<ModuleRow>> modules;
  std::optional<std::vector<SourceRow>> sources;
  std::optional<std::vector<ShapeRow>> shapes;
  std::optional<Diagnosis> diagnosis;
  std::vector<Scalar> scalars;
  bool is_filtered = false;  // by kernel or by launch
  bool timed_under_counters = false;
  bool lost_records = false;  // an unknown part of the recording is missing

  Profile profile;  // without its kernels; see whole_profile
  NamedList<MissingMetric> missing_metrics;
  std::optional<std::string> no_roofline;  // the reason
  bool roofline_is_uncounted = false;
  std::optional<std::vector<DispatchRow>> dispatches;
  std::vector<TallyRow> operator_totals;  // by name

  // With some launches untimed, every total is too low.
  bool is_timed() const { return gpu_time_ns && untimed_dispatches == 0; }
  // Nothing if there are no counters, operators or samples.
  std::optional<Profile> whole_profile() const;
  void fields(Fields& field);
};

}  // namespace aorta
