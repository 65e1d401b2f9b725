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

void add_to_row(CollectiveRow& row, const CollectiveRow& more) {
  row.calls += more.calls;
  row.total_ns += more.total_ns;
  row.bytes += more.bytes;
}

std::int32_t sole_device(const std::vector<Accumulator::Kernel>& kernels) {
  const auto is_elsewhere = [&](const Accumulator::Kernel& each) { return each.device != kernels.front().device; };
  return kernels.empty() || std::ranges::any_of(kernels, is_elsewhere) ? AORTA_NO_DEVICE : kernels.front().device;
}

}  // namespace

class Summarizer::Process final : public ProcessHandler {
 public:
  Process(Summarizer& owner, ProcessIdentity identity)
      : owner_(owner),
        identity_(std::move(identity)),
        number_(owner.log_.open_process(identity_)),
        gathered_{Accumulator(owner.rules_)} {}

  std::uint32_t number() const { return number_; }

  std::unique_ptr<StreamHandler> open_stream() override;

  void device(std::int32_t id, const std::string& name, const DeviceAttributes& attributes) override {
    const std::lock_guard lock(owner_.mutex_);
    auto& entry = owner_.devices_[{identity_.host, id}];
    entry.name = name;
    models_.insert(name);
    entry.attributes = attributes;
    owner_.counters_.device_attributes[{identity_.host, id}] = attributes;
  }

  void take(Gathered&& stream) {
    const std::lock_guard lock(mutex_);
    gathered_.sums.merge(std::move(stream.sums));
    std::ranges::move(stream.counted, std::back_inserter(gathered_.counted));
    for (const auto& [key, row] : stream.collectives) add_to_row(gathered_.collectives[key], row);
    gathered_.hot_spots.merge(stream.hot_spots);
  }

  void close() override {
    gathered_.sums.number_launches();
    name_unlisted_devices();
    owner_.take_process({number_, identity_, std::move(gathered_)});
  }

 private:
  // PyTorch lists AMD's GPUs by HIP's numbers, and their kernels by the driver's, which also count the CPUs.
  void name_unlisted_devices() {
    const std::lock_guard lock(owner_.mutex_);
    if (models_.size() != 1) return;
    for (const auto& kernel : gathered_.sums.kernels()) {
      if (auto& name = owner_.devices_[{identity_.host, kernel.device}].name; name.empty()) name = *models_.begin();
    }
  }

  std::set<std::string> models_;  // the names of the devices that it has described
  Summarizer& owner_;
  ProcessIdentity identity_;
  std::uint32_t number_;
  std::mutex mutex_;
  Gathered gathered_;
};

class Summarizer::Stream final : public StreamHandler {
 public:
  Stream(Process& process, Summarizer& owner)
      : process_(process),
        log_(owner.options_.keeps_events ? &owner.log_ : nullptr),
        gathered_{Accumulator(owner.rules_)} {}

  void add(std::span<const aorta_dispatch> records) override { sum_and_log(records); }
  void add(std::span<const aorta_range> records) override { sum_and_log(records); }
  void add(std::span<const aorta_copy> records) override { sum_and_log(records); }
  void add(std::span<const aorta_frame> records) override { log(records); }
  void add(std::span<const aorta_wait> records) override { log(records); }
  void add(std::span<const aorta_collective> records) override {
    for (const auto& each : records)
      add_to_row(gathered_.collectives[{each.name, each.group, each.group_size}],
                 {.calls = 1, .total_ns = each.duration_ns, .bytes = each.bytes});
  }
  void add(std::span<const aorta_total> records) override { gathered_.sums.add(records); }
  void add(std::span<const aorta_sample> records) override { gathered_.hot_spots.add(records); }
  void add(const aorta_dispatch& dispatch, std::span<const aorta_counter> values) override {
    add_counted_launch(gathered_.counted, dispatch, values);
  }
  void close() override { process_.take(std::move(gathered_)); }

 private:
  template <typename Record>
  void sum_and_log(std::span<const Record> records) {
    gathered_.sums.add(records);
    log(records);
  }
  template <typename Record>
  void log(std::span<const Record> records) {
    if (log_ != nullptr) log_->add(process_.number(), records);
  }

  Process& process_;
  EventLog* log_;
  Gathered gathered_;
};

std::unique_ptr<StreamHandler> Summarizer::Process::open_stream() { return std::make_unique<Stream>(*this, owner_); }

Summarizer::Summarizer(const Filter& filter, SummaryOptions options)
    : options_(std::move(options)), rules_{filter, names()} {}

std::unique_ptr<ProcessHandler> Summarizer::open_process(const ProcessIdentity& identity) {
  return std::make_unique<Process>(*this, identity);
}

void Summarizer::metric(const Scalar& metric) {
  const std::lock_guard lock(mutex_);
  metrics_.push_back(metric);
}

void Summarizer::take_process(Closed process) {
  const std::lock_guard lock(mutex_);
  const auto& prints = process.gathered.sums.fingerprints();
  if (options_.overlaps.contains(prints[AORTA_KIND_KERNEL].times))
    return append_unique(
        warnings_,
        "some files hold launches that others hold too, as a partial copy or a merged trace does; they are left out");
  constexpr std::size_t most_rounded_held = 64;
  const bool knows_less = std::ranges::any_of(prints, &Fingerprint::is_only_totals) ||
                          (prints[AORTA_KIND_KERNEL].is_in_microseconds() && held_back_.size() < most_rounded_held);
  if (knows_less && process.gathered.counted.empty() && process.identity.rank == AORTA_NO_RANK) {
    held_back_.push_back(std::move(process));
  } else {
    count_once(process);
  }
}

void Summarizer::count_once(Closed& process) {
  auto& gathered = process.gathered;
  process.finding = repeats_.check(process.number, process.identity, gathered.sums.fingerprints());
  if (process.finding.repeated)
    append_unique(warnings_, "the same run is here in more than one file; it is counted once");
  if (process.finding.repeated && !process.finding.fresh[AORTA_KIND_KERNEL] &&
      (!counters_.processes.empty() || !hot_spots_.empty()))
    return absorb(process);
  hot_spots_.merge(gathered.hot_spots);
  if (gathered.counted.empty()) return absorb(process);
  keep_filtered_launches(gathered.counted, rules_.filter, names());
  counters_.processes.push_back({process.identity, std::move(gathered.counted)});
  if (process.identity.pass == 0) timed_under_counters_.push_back(std::move(process));
}

// Returns whether the summary's times were taken while counters were collected.
bool Summarizer::settle_counted_times() {
  if (timed_under_counters_.empty()) return false;
  if (all_kernels_.calls > 0) {
    warnings_.emplace_back(
        "some processes were timed while counters were collected and some were not; only the others' times count");
    return false;
  }
  for (auto& process : timed_under_counters_) absorb(process);
  if (all_kernels_.calls > all_kernels_.untimed_calls) {
    warnings_.emplace_back(
        "kernel times were taken while counters were collected, which runs kernels one at a time and changes their "
        "timing");
  }
  return true;
}

void Summarizer::absorb(Closed& process) {
  const auto& identity = process.identity;
  auto& records = process.gathered.sums;
  const auto fresh = process.finding.fresh;
  log_.count_process(process.number, fresh, process.finding.repeated.value_or(process.number),
                     sole_device(records.kernels()));
  const auto add_series = [&](std::pair<std::uint32_t, aorta_name> key, Series& series) {
    auto& total = series_[key];
    total.merge(std::move(series));
    if (rules_.is_large()) total.save_memory();
  };
  const auto is_repeat = [&](std::uint32_t kind) { return process.finding.repeated && !fresh[kind]; };
  for (auto& [key, series] : records.others()) {
    if (!is_repeat(key.first)) add_series(key, series);
  }
  if (is_repeat(AORTA_KIND_KERNEL)) return;
  const auto& print = records.fingerprints()[AORTA_KIND_KERNEL];
  has_kernel_totals_ |= print.is_only_totals() && identity.pid == 0;
  has_kernel_launches_ |= print.times != 0;
  overlong_.merge(records.overlong());
  if (print.times != 0) samples_.push_back({identity, print.calls, print.times, records.sample()});
  for (const auto& [key, row] : process.gathered.collectives) add_to_row(collectives_[key], row);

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

std::vector<CollectiveRow> Summarizer::collective_rows() {
  std::vector<CollectiveRow> rows;
  for (const auto& [key, sums] : collectives_) {
    const auto& [name, group, size] = key;
    rows.push_back(
        {names().text(name), group != 0 ? names().text(group) : "", size, sums.calls, sums.total_ns, sums.bytes});
  }
  std::ranges::sort(rows, {}, [](const CollectiveRow& row) { return std::tuple(-row.total_ns, row.name, row.group); });
  return rows;
}

Summary Summarizer::summary(Strings& warnings) {
  for (const bool has_times : {true, false}) {
    for (auto& process : held_back_) {
      if ((process.gathered.sums.fingerprints()[AORTA_KIND_KERNEL].times != 0) == has_times) count_once(process);
    }
  }
  if (has_kernel_totals_ && has_kernel_launches_) {
    warnings_.emplace_back(
        "a table of kernel totals matches none of the traces beside it, so it is added to them. If they describe one "
        "run, analyze one of the files alone.");
  }
  if (const auto lacking = ranks_lacking_a_pass(); !lacking.empty())
    warnings_.push_back(text_of("the counters of {} are missing from a pass", name_ranks(lacking)));
  const bool timed_under_counters = settle_counted_times();
  if (const auto overlong = overlong_.warning(names())) warnings_.push_back(*overlong);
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
  result.collectives = collective_rows();
  result.scalars = std::move(metrics_);
  result.timed_under_counters = timed_under_counters;
  result.is_filtered = rules_.filter.narrows_kernels();
  counters_.list_dispatches = options_.list_dispatches;
  add_counters_to_summary(std::move(counters_), options_.counters, names(), result, warnings_);
  log_.close();
  if (!hot_spots_.empty()) result.profile.instructions = hot_spots_.rows(rules_.filter, names(), warnings_);
  for (auto& warning : warnings_) append_unique(warnings, std::move(warning));
  return result;
}

}  // namespace aorta
