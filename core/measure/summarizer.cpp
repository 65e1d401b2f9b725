#include "core/measure/summarizer.hpp"

#include <tuple>

#include "core/measure/empty_filter.hpp"
#include "core/measure/launches.hpp"
#include "core/measure/ranks.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::optional<std::int64_t> unless_unknown(std::int64_t value, std::int64_t unknown) {
  return value == unknown ? std::nullopt : std::optional(value);
}

}  // namespace

class Summarizer::Process final : public ProcessHandler {
 public:
  Process(Summarizer& owner, ProcessIdentity identity)
      : owner_(owner), identity_(std::move(identity)), gathered_{Accumulator(owner.rules_)} {}

  std::unique_ptr<StreamHandler> open_stream() override;

  void device(std::int32_t id, const std::string& name, const DeviceAttributes& attributes) override {
    const std::lock_guard lock(owner_.mutex_);
    auto& entry = owner_.devices_[{identity_.host, id}];
    entry.name = name;
    entry.attributes = attributes;
    owner_.counters_.device_attributes[{identity_.host, id}] = attributes;
  }

  void take(Gathered&& stream) {
    const std::lock_guard lock(mutex_);
    gathered_.sums.merge(std::move(stream.sums));
    std::ranges::move(stream.counted, std::back_inserter(gathered_.counted));
    gathered_.operators.merge(std::move(stream.operators));
    gathered_.hot_spots.merge(stream.hot_spots);
  }

  void close() override {
    gathered_.sums.number_launches();
    owner_.take_process(identity_, gathered_);
  }

 private:
  Summarizer& owner_;
  ProcessIdentity identity_;
  std::mutex mutex_;
  Gathered gathered_;
};

class Summarizer::Stream final : public StreamHandler {
 public:
  Stream(Process& process, Summarizer& owner)
      : process_(process), for_operators_(owner.options_.operators), gathered_{Accumulator(owner.rules_)} {}

  void add(std::span<const aorta_dispatch> records) override {
    gathered_.sums.add(records);
    if (!for_operators_) return;
    for (const auto& record : records) gathered_.operators.launches.push_back({record});
  }
  void add(std::span<const aorta_range> records) override {
    gathered_.sums.add(records);
    if (for_operators_) std::ranges::copy(records, std::back_inserter(gathered_.operators.ranges));
  }
  void add(std::span<const aorta_copy> records) override { gathered_.sums.add(records); }
  void add(std::span<const aorta_total> records) override { gathered_.sums.add(records); }
  void add(std::span<const aorta_sample> records) override { gathered_.hot_spots.add(records); }
  void add(const aorta_dispatch& dispatch, std::span<const aorta_counter> values) override {
    add_counted_launch(gathered_.counted, dispatch, values);
  }
  void close() override { process_.take(std::move(gathered_)); }

 private:
  Process& process_;
  bool for_operators_;
  Gathered gathered_;
};

std::unique_ptr<StreamHandler> Summarizer::Process::open_stream() { return std::make_unique<Stream>(*this, owner_); }

Summarizer::Summarizer(const Filter& filter, SummaryOptions options)
    : options_(std::move(options)), rules_{filter, names(), options_.occupancy}, operators_(filter, names()) {}

std::unique_ptr<ProcessHandler> Summarizer::open_process(const ProcessIdentity& identity) {
  return std::make_unique<Process>(*this, identity);
}

void Summarizer::metric(const Scalar& metric) {
  const std::lock_guard lock(mutex_);
  metrics_.push_back(metric);
}

bool Summarizer::is_saved_twice(const ProcessIdentity& identity, const Accumulator& records) {
  if (records.checksum() == 0) return false;
  const auto& first = process_by_checksum_.try_emplace(records.checksum(), identity).first->second;
  return first.format != identity.format && (first.pid == identity.pid || first.pid == 0 || identity.pid == 0);
}

void Summarizer::take_process(const ProcessIdentity& identity, Gathered& gathered) {
  const std::lock_guard lock(mutex_);
  if (is_saved_twice(identity, gathered.sums)) {
    return append_unique(warnings_, "the same run is here in more than one format; it is counted once");
  }
  if (options_.operators) operators_.add_process(std::move(gathered.operators));
  hot_spots_.merge(gathered.hot_spots);
  if (gathered.counted.empty()) return absorb(identity, gathered.sums);
  keep_filtered_launches(gathered.counted, rules_.filter, names());
  counters_.processes.push_back({identity, std::move(gathered.counted)});
  if (identity.pass == 0) timed_under_counters_.emplace_back(identity, std::move(gathered.sums));
}

// Returns whether the summary's times were taken while counters were collected.
bool Summarizer::settle_counted_times() {
  if (timed_under_counters_.empty()) return false;
  if (all_kernels_.calls > 0) {
    warnings_.emplace_back(
        "some processes were timed while counters were collected and some were not; only the others' times count");
    return false;
  }
  for (auto& [identity, records] : timed_under_counters_) absorb(identity, records);
  if (all_kernels_.calls > all_kernels_.untimed_calls) {
    warnings_.emplace_back(
        "kernel times were taken while counters were collected, which runs kernels one at a time and changes their "
        "timing");
  }
  return true;
}

void Summarizer::absorb(const ProcessIdentity& identity, Accumulator& records) {
  const auto add_series = [&](std::pair<std::uint32_t, aorta_name> key, Series& series) {
    auto& total = series_[key];
    total.merge(std::move(series));
    if (rules_.is_large()) total.save_memory();
  };
  for (auto& [key, series] : records.others()) add_series(key, series);

  std::map<std::int32_t, Share> shares;
  for (auto& kernel : records.kernels()) {
    kernels_seen_.insert(kernel.name);
    devices_seen_.insert(kernel.device);
    if (identity.rank != AORTA_NO_RANK) rank_hosts_.try_emplace(identity.rank, identity.host);
    const auto tally = kernel.series.tally();
    if (tally.calls == 0 && !tally.calls_unknown) continue;
    auto& share = shares.try_emplace(kernel.device, Share{identity, kernel.device}).first->second;
    share.tally.merge(tally);
    if (options_.kernels_by_process || identity.rank != AORTA_NO_RANK) share.kernels.emplace_back(kernel.name, tally);
    auto& device = devices_[{identity.host, kernel.device}];
    device.tally.merge(tally);
    device.intervals.insert(device.intervals.end(), kernel.intervals.begin(), kernel.intervals.end());
    all_kernels_.merge(tally);
    add_series({AORTA_KIND_KERNEL, kernel.name}, kernel.series);
  }
  for (auto& [device, share] : shares) shares_.push_back(std::move(share));
}

std::vector<SeriesRow> Summarizer::series_of_kind(std::uint32_t kind, std::map<aorta_name, std::size_t>* positions) {
  struct Entry {
    aorta_name id;
    const std::string* name;
    Series* series;
  };
  std::vector<Entry> entries;
  Tally whole;
  for (auto& [key, series] : series_) {
    if (key.first != kind) continue;
    entries.push_back({key.second, &names().text(key.second), &series});
    whole.merge(series.tally());
  }
  std::ranges::sort(entries, [](const Entry& left, const Entry& right) {
    const auto& a = left.series->tally();
    const auto& b = right.series->tally();
    return std::tie(b.total_ns, b.calls, *left.name) < std::tie(a.total_ns, a.calls, *right.name);
  });
  std::vector<SeriesRow> values;
  for (const auto& entry : entries) {
    if (positions != nullptr) (*positions)[entry.id] = values.size();
    if (rules_.is_large()) entry.series->save_memory();
    values.push_back(entry.series->row(*entry.name, whole));
  }
  return values;
}

std::vector<ProcessRow> Summarizer::process_rows(const std::map<aorta_name, std::size_t>& positions) {
  std::ranges::sort(shares_, {}, [](const Share& share) {
    return std::tie(share.process.rank, share.process.host, share.process.pid, share.device, share.tally.total_ns);
  });
  std::vector<ProcessRow> rows;
  for (auto& share : shares_) {
    auto& row = rows.emplace_back(
        ProcessRow{share.process.host, unless_unknown(static_cast<std::int64_t>(share.process.pid), 0),
                   unless_unknown(share.process.rank, AORTA_NO_RANK), unless_unknown(share.device, AORTA_NO_DEVICE),
                   share.tally.known_calls(), share.tally.known_total(), share.tally.share_of(all_kernels_)});
    if (shares_.size() == 1) break;
    for (const auto& [name, tally] : share.kernels)
      row.kernels.push_back({positions.at(name), tally.known_calls(), tally.known_total()});
    std::ranges::sort(row.kernels, {}, &ProcessKernel::kernel);
  }
  return rows;
}

std::vector<DeviceRow> Summarizer::device_rows() {
  std::vector<DeviceRow> rows;
  for (auto& [key, device] : devices_) {
    if (device.tally.calls == 0 || key.second == AORTA_NO_DEVICE) continue;
    rows.push_back({key.first, key.second, device.name, device.tally.known_calls(), device.tally.known_total(),
                    device.tally.share_of(all_kernels_), device.attributes});
    if (!device.intervals.empty()) rows.back().occupancy = measure_occupancy(std::move(device.intervals), names());
  }
  return rows;
}

std::vector<std::int64_t> Summarizer::ranks_lacking_a_pass() const {
  std::set<std::uint32_t> all_passes;
  std::map<std::int32_t, std::set<std::uint32_t>> passes_by_rank;
  for (const auto& process : counters_.processes) {
    all_passes.insert(process.identity.pass);
    if (process.identity.rank != AORTA_NO_RANK) passes_by_rank[process.identity.rank].insert(process.identity.pass);
  }
  std::vector<std::int64_t> lacking;
  for (const auto& [rank, passes] : passes_by_rank) {
    if (passes.size() < all_passes.size()) lacking.push_back(rank);
  }
  return lacking;
}

Summary Summarizer::summary(Strings& warnings) {
  if (const auto lacking = ranks_lacking_a_pass(); !lacking.empty())
    warnings_.push_back(text_of("the counters of {} are missing from a pass", name_ranks(lacking)));
  const bool timed_under_counters = settle_counted_times();
  std::map<aorta_name, std::size_t> positions;
  auto kernels = series_of_kind(AORTA_KIND_KERNEL, &positions);
  if (kernels.empty() && !kernels_seen_.empty())
    warnings_.push_back(explain_empty_filter(rules_.filter, kernels_seen_, devices_seen_, names()));
  if (all_kernels_.overflowed)
    warnings_.emplace_back("the kernel times add up to more than 64 bits hold, so they are left out");
  if (all_kernels_.untimed_calls > 0 && all_kernels_.has_time()) {
    warnings_.push_back(text_of("{} of {} dispatches have no times, so the totals cover only the rest",
                                all_kernels_.untimed_calls, all_kernels_.calls));
  }

  Summary result{.untimed_dispatches = all_kernels_.untimed_calls, .kernels_before_filter = kernels_seen_.size()};
  // A trace of API calls alone says nothing about kernels, which is not to say that there were none.
  if (!kernels_seen_.empty() || series_.empty()) {
    result.dispatch_count = all_kernels_.known_calls();
    result.gpu_time_ns = all_kernels_.known_total();
  }
  result.kernels.reserve(kernels.size());
  for (auto& kernel : kernels) result.kernels.push_back({std::move(kernel)});
  result.devices = device_rows();
  result.processes = process_rows(positions);
  add_ranks_to_summary(rank_hosts_, result);
  result.api_calls = series_of_kind(AORTA_KIND_API_CALL);
  result.copies = series_of_kind(AORTA_KIND_COPY);
  result.markers = series_of_kind(AORTA_KIND_MARKER);
  result.scalars = std::move(metrics_);
  result.timed_under_counters = timed_under_counters;
  counters_.list_dispatches = options_.list_dispatches;
  add_counters_to_summary(std::move(counters_), options_.counters, names(), result, warnings_);
  if (options_.operators) operators_.add_to_summary(result, warnings_);
  if (!hot_spots_.empty()) result.profile.instructions = hot_spots_.rows(rules_.filter, names(), warnings_);
  for (auto& warning : warnings_) append_unique(warnings, std::move(warning));
  return result;
}

}  // namespace aorta
