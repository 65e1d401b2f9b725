#pragma once

#include <map>
#include <mutex>
#include <set>

#include "core/measure/accumulator.hpp"
#include "core/measure/counters/counter_summary.hpp"
#include "core/measure/counters/hot_spots.hpp"
#include "core/measure/operators/tree.hpp"
#include "core/measure/records.hpp"

namespace aorta {

struct SummaryOptions {
  bool occupancy = false;
  bool kernels_by_process = false;
  bool operators = false;
  bool list_dispatches = false;  // those that have counters
  CounterSettings counters{};
};

// Sums everything that one read pushes into the summary that a trial stores and `aorta analyze` prints.
class Summarizer final : public RecordHandler {
 public:
  Summarizer(const Filter& filter, SummaryOptions options);

  bool wants_detail() const override { return options_.operators; }
  std::unique_ptr<ProcessHandler> open_process(const ProcessIdentity& identity) override;
  void metric(const Scalar& metric) override;

  // After every process has closed. Adds to `warnings`.
  Summary summary(Strings& warnings);
  // Before `summary`. Those with counters from some passes and not from all, which joining leaves out.
  std::vector<std::int64_t> ranks_lacking_a_pass() const;

 private:
  class Process;
  class Stream;

  // What a stream gathers, and then its process.
  struct Gathered {
    Accumulator sums;
    std::vector<CountedLaunch> counted{};
    OperatorRecords operators{};
    HotSpots hot_spots{};
  };

  // The kernels that one process ran on one device.
  struct Share {
    ProcessIdentity process;
    std::int32_t device;
    Tally tally{};
    std::vector<std::pair<aorta_name, Tally>> kernels{};
  };
  struct Device {
    std::string name;
    std::optional<DeviceAttributes> attributes;
    Tally tally;
    std::vector<Interval> intervals;
  };

  void take_process(const ProcessIdentity& identity, Gathered& gathered);
  bool is_saved_twice(const ProcessIdentity& identity, const Accumulator& records);
  bool settle_counted_times();
  void absorb(const ProcessIdentity& identity, Accumulator& records);
  std::vector<SeriesRow> series_of_kind(std::uint32_t kind, std::map<aorta_name, std::size_t>* positions = nullptr);
  std::vector<ProcessRow> process_rows(const std::map<aorta_name, std::size_t>& positions);
  std::vector<DeviceRow> device_rows();

  SummaryOptions options_;
  SummingRules rules_;
  std::mutex mutex_;
  std::map<std::pair<std::uint32_t, aorta_name>, Series> series_;
  Tally all_kernels_;
  std::vector<Share> shares_;
  std::map<std::pair<std::string, std::int32_t>, Device> devices_;
  std::map<std::uint64_t, ProcessIdentity> process_by_checksum_;
  std::set<aorta_name> kernels_seen_;
  std::set<std::int32_t> devices_seen_;
  std::map<std::int32_t, std::string> rank_hosts_;
  std::vector<Scalar> metrics_;
  CounterInput counters_;
  // Held back until it is known whether there are ordinary times, with which they must not mix.
  std::vector<std::pair<ProcessIdentity, Accumulator>> timed_under_counters_;
  OperatorTree operators_;
  HotSpots hot_spots_;
  Strings warnings_;
};

}  // namespace aorta
