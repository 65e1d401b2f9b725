#pragma once

#include <map>
#include <mutex>
#include <set>

#include "core/measure/accumulator.hpp"
#include "core/measure/counters/counter_summary.hpp"
#include "core/measure/counters/hot_spots.hpp"
#include "core/measure/event_log.hpp"
#include "core/measure/records.hpp"
#include "core/recipe/window.hpp"

namespace aorta {

struct SummaryOptions {
  bool keeps_events = false;  // for the passes in core/trace
  bool wants_shapes = false;
  bool wants_links = false;
  bool kernels_by_process = false;
  bool list_dispatches = false;  // those that have counters
  CounterSettings counters{};
  std::set<std::uint64_t> overlaps{};  // processes to leave out, from an earlier read
};

// Sums everything that one read pushes into the summary that a trial stores and `aorta analyze` prints.
class Summarizer final : public RecordHandler {
 public:
  Summarizer(const Filter& filter, SummaryOptions options);

  bool wants_detail() const override { return options_.keeps_events; }
  bool wants_shapes() const override { return options_.wants_shapes; }
  bool wants_links() const override { return options_.wants_links; }
  std::unique_ptr<ProcessHandler> open_process(const ProcessIdentity& identity) override;
  void metric(const Scalar& metric) override;

  // After every process has closed. Adds to `warnings`.
  Summary summary(Strings& warnings);
  // Before `summary`. Those with counters from some passes and not from all, which joining leaves out.
  std::vector<std::int64_t> ranks_lacking_a_pass() const;
  // After `summary`. Empty unless the options keep them.
  const EventLog& events() const { return log_; }
  // After `summary`. If there are any, it counted some launches twice, and the files must be read again without them.
  std::set<std::uint64_t> overlaps() const { return find_overlaps(samples_); }

 private:
  class Process;
  class Stream;

  // By operation, group and its size.
  using Collectives = std::map<std::tuple<aorta_name, aorta_name, std::uint32_t>, CollectiveRow>;

  // What a stream gathers, and then its process.
  struct Gathered {
    Accumulator sums;
    std::vector<CountedLaunch> counted{};
    Collectives collectives{};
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
  };

  // A process whose records are all there.
  struct Closed {
    std::uint32_t number;  // in the log
    ProcessIdentity identity;
    Gathered gathered;
    Repeats::Finding finding{};
  };

  void take_process(Closed process);
  void count_once(Closed& process);
  std::vector<CollectiveRow> collective_rows();
  bool settle_counted_times();
  void absorb(Closed& process);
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
  Repeats repeats_;
  std::vector<Closed> held_back_;  // totals and rounded times, since a file that knows more may follow
  std::vector<SampledProcess> samples_;
  bool has_kernel_totals_ = false;
  bool has_kernel_launches_ = false;
  OverlongWatch overlong_;
  Collectives collectives_;
  EventLog log_;
  std::set<aorta_name> kernels_seen_;
  std::set<std::int32_t> devices_seen_;
  std::map<std::int32_t, std::string> rank_hosts_;
  std::vector<Scalar> metrics_;
  CounterInput counters_;
  // Held back until it is known whether there are ordinary times, with which they must not mix.
  std::vector<Closed> timed_under_counters_;
  HotSpots hot_spots_;
  Strings warnings_;
};

}  // namespace aorta
