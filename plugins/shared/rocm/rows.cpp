#include "plugins/shared/rocm/rows.hpp"

#include <cmath>
#include "plugins/shared/rocm/gpu.hpp"
#include "support/format.hpp"

namespace aorta::rocm {
namespace {

constexpr const char* ruined_times =
    "with ruined timestamps: they were rounded, as a spreadsheet does, so their durations are lost. Use the "
    "profiler's original file";

// Each is -1 where the table has no such column.
struct Columns {
  explicit Columns(const csv::Layout& layout)
      : kind(layout.find({"kind"})),
        start(layout.find({"starttimestamp", "beginns", "timestamp"})),
        end(layout.find({"endtimestamp", "stoptimestamp", "endns"})),
        device(layout.find({"agentid", "gpuid", "destinationagentid"})),
        source_device(layout.find({"sourceagentid"})),
        pid(layout.find({"processid", "pid"})),
        guid(layout.find({"guid"})),
        thread(layout.find({"threadid", "tid"})),
        stream(layout.find({"streamid", "queueid"})),
        queue(layout.find({"queueid"})),
        dispatch(layout.find({"dispatchid", "index"})),
        correlation(layout.find({"correlationid", "roctxid"})),
        domain(layout.find({"domain"})),
        operation(layout.find({"operation"})),
        grid{layout.find({"gridsizex", "gridsize", "grd"}), layout.find({"gridsizey"}), layout.find({"gridsizez"})},
        workgroup{layout.find({"workgroupsizex", "workgroupsize", "wgr"}), layout.find({"workgroupsizey"}),
                  layout.find({"workgroupsizez"})} {}

  int kind, start, end, device, source_device, pid, guid, thread, stream, queue, dispatch, correlation, domain,
      operation;
  std::array<int, 3> grid, workgroup;
};

// The dispatches of a counter table that have been counted. Ids are dense, so a bit each will do.
class SeenDispatches {
 public:
  bool insert(const sdk::Stream* process, std::uint64_t id) {
    auto& word = words_[{process, id / 64}];
    const auto bit = std::uint64_t{1} << (id % 64);
    return (std::exchange(word, word | bit) & bit) == 0;
  }

 private:
  std::map<std::pair<const sdk::Stream*, std::uint64_t>, std::uint64_t> words_;
};

std::uint32_t kind_of_names(const Recording& recording) {
  if (recording.subject == "kernel" || recording.subject == "operation") return AORTA_KIND_KERNEL;
  if (recording.subject == "copy") return AORTA_KIND_COPY;
  return recording.subject == "marker" ? AORTA_KIND_MARKER : AORTA_KIND_API_CALL;
}

class RowReader {
 public:
  RowReader(const Recording& recording, TablePart part, ProcessSink& sink, const TableRules& rules)
      : recording_(recording),
        rules_(rules),
        layout_(recording.layout),
        columns_(layout_),
        sink_(sink),
        counter_columns_(layout_, recording.content == Content::dispatches && recording.generation == Generation::v2,
                         sink),
        taker_(rules.make_taker ? rules.make_taker(part.index) : nullptr),
        repeats_(recording.repeats_dispatches()),
        is_plain_(counter_columns_.empty() && !repeats_ && !taker_ && !rules.by_guid),
        detailed_(sink.wants_detail() || !is_plain_),
        row_(recording.path, layout_, part.begin, part.end,
             [&sink, kind = kind_of_names(recording)](const std::string& name) { return sink.intern(name, kind); }) {}

  PartOutcome read() {
    if (recording_.content == Content::dispatches && is_plain_) {
      while (row_.next()) dispatch_row();
    } else {
      while (row_.next()) other_row();
    }
    hand_over_launch();
    for (const auto& [id, open] : open_ranges_) {
      for (const auto& mark : open) stream().push(mark);
    }
    if (closed_unnumbered_range_ && open_ranges_.contains(0))
      sink_.call().warn(text_of("{}: {}", recording_.path, unsure_markers));
    outcome_.flaws = row_.take_flaws();
    return std::move(outcome_);
  }

 private:
  enum class Times { sound, ruined, unusable };

  void other_row() {
    switch (recording_.content) {
      case Content::dispatches:
      case Content::counters: return counter_row();
      case Content::operations: return operation_row();
      case Content::ranges: return range_row();
      case Content::roctx_events: return roctx_row();
      case Content::copies: return copy_row(row_.name());
      case Content::totals: return total_row();
      default: return agent_row();
    }
  }

  sdk::Stream& stream(std::uint64_t pid = 0) {
    if (stream_ == nullptr || pid != stream_pid_) {
      stream_ = &streams_.try_emplace(pid, sink_.process(pid)).first->second;
      stream_pid_ = pid;
    }
    return *stream_;
  }

  sdk::Stream& stream_of_row() {
    if (!rules_.by_guid || columns_.guid < 0) return stream(row_.id(columns_.pid));
    const auto& process = sink_.process_of_guid(row_.field(columns_.guid));
    return guid_streams_.try_emplace(&process, process).first->second;
  }

  bool has_name() {
    if (row_.name() == blank_name) row_.skip_row("the name is blank");
    return row_.name() < blank_name;
  }

  // "4", or "Agent 4".
  std::int32_t device(int column) {
    if (column < 0) return AORTA_NO_DEVICE;
    const auto field = row_.field(column);
    if (field != device_field_) {
      device_field_ = field;
      const auto label = csv::bare(field);
      const auto number = csv::parse_loose_integer(label.substr(label.rfind(' ') + 1), layout_.delimiter);
      device_ =
          number.is_exact() && number.value <= INT32_MAX ? static_cast<std::int32_t>(number.value) : AORTA_NO_DEVICE;
    }
    return device_;
  }

  Times read_times(std::int64_t& start_ns, std::int64_t& end_ns) {
    const auto start = row_.integer(columns_.start);
    const auto end = row_.integer(columns_.end);
    start_ns = start.value;
    end_ns = end.value;
    if (!start.is_exact() || !end.is_exact() || end_ns <= start_ns || start_ns == 0 ||
        (end_ns - start_ns) % 1'000'000'000 == 0) {
      if (rules_.is_joined && (!start.is_exact() || !end.is_exact()) && read_mean_times(start_ns, end_ns))
        return Times::sound;
      if (const auto times = judge_odd_times(start, end); times != Times::sound) return times;
    }
    ++outcome_.timed_rows;
    outcome_.is_precise =
        outcome_.is_precise || end_ns < 1'000'000'000'000'000 || start_ns % 10 != 0 || end_ns % 10 != 0;
    return Times::sound;
  }

  // Means of the passes' timestamps, with every digit that a double holds.
  [[gnu::cold]] bool read_mean_times(std::int64_t& start_ns, std::int64_t& end_ns) const {
    const auto mean = [&](int column) {
      const auto text = replace_all(csv::bare(row_.field(column)), ",", ".");
      return text.find_first_of("eE") >= 15 ? parse_number(text).value_or(0) : 0;
    };
    const double start = mean(columns_.start);
    const double end = mean(columns_.end);
    if (!(start > 0 && end > start && end < 9e18)) return false;
    start_ns = std::llround(start);
    end_ns = start_ns + std::llround(end - start);
    return true;
  }

  [[gnu::cold]] Times judge_odd_times(csv::Integer start, csv::Integer end) {
    using Quality = csv::Integer::Quality;
    const auto flawed = row_.field(start.is_exact() ? columns_.end : columns_.start);
    // Rounded, and then written out in full again.
    const bool is_too_round =
        start.value >= 1'000'000'000'000 && start.value % 1'000'000 == 0 &&
        (start.value == end.value || (start.value > 100'000'000'000'000 && start.value % 1'000'000'000 == 0 &&
                                      start.value % 1'000'000'000'000 != 0));
    if (start.quality == Quality::unreadable || end.quality == Quality::unreadable) {
      row_.skip_row("a timestamp is not a whole number", flawed);
    } else if (!start.is_exact() || !end.is_exact() || is_too_round) {
      row_.note_flaw(ruined_times, flawed);
      return Times::ruined;
    } else if (start.value == 0 && (end.value == 0 || end.value > 1'000'000'000'000)) {
      row_.note_flaw("without times: the profiler wrote 0 for a timestamp");
      return Times::ruined;
    } else if (end.value < start.value) {
      row_.skip_row("the end is before the start", flawed);
    } else {
      return Times::sound;
    }
    return Times::unusable;
  }

  bool is_dispatch_kind() {
    const auto kind = columns_.kind < 0 ? std::string_view() : row_.field(columns_.kind);
    if (kind.empty() || kind == "\"KERNEL_DISPATCH\"" || csv::bare(kind) == "KERNEL_DISPATCH" ||
        csv::bare(kind).empty() || lower(csv::bare(kind)) == "kernel_dispatch")
      return true;
    row_.skip_row("the kind is not KERNEL_DISPATCH", kind);
    return false;
  }

  [[gnu::always_inline]] bool read_dispatch(aorta_dispatch& dispatch) {
    if (!is_dispatch_kind() || !has_name()) return false;
    const auto times =
        columns_.start < 0 || columns_.end < 0 ? Times::ruined : read_times(dispatch.start_ns, dispatch.end_ns);
    if (times == Times::unusable) return false;
    dispatch.flags = times == Times::ruined ? AORTA_DISPATCH_UNTIMED : 0;
    if (columns_.stream >= 0) stream_order_.set_stream(dispatch, row_.id(columns_.stream), row_.id(columns_.queue));
    dispatch.name = row_.name();
    dispatch.device = device(columns_.device);
    dispatch.dispatch_id = row_.id(columns_.dispatch);
    if (detailed_) {
      add_ids(dispatch);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const bool is_flat = axis > 0 && columns_.grid[axis] < 0;
        set_launch_shape(dispatch, axis, is_flat ? 1 : row_.id(columns_.grid[axis]),
                         is_flat ? 1 : row_.id(columns_.workgroup[axis]));
      }
    }
    return true;
  }

  void dispatch_row() {
    aorta_dispatch dispatch{};
    if (read_dispatch(dispatch)) stream(row_.id(columns_.pid)).push(dispatch);
  }

  template <typename Record>
  void add_ids(Record& record) const {
    record.thread_id = row_.id(columns_.thread);
    record.correlation_id = row_.id(columns_.correlation);
  }

  // Where a dispatch has several rows, those that follow each other with one id and one start are one launch.
  void counter_row() {
    const auto id = row_.id(columns_.dispatch >= 0 ? columns_.dispatch : columns_.correlation);
    const auto start = recording_.content == Content::counters && columns_.start >= 0 ? row_.field(columns_.start) : "";
    auto* owner = taker_ ? nullptr : &stream_of_row();
    if (!repeats_ || !launch_.is_open || id != launch_.dispatch.dispatch_id || owner != launch_.stream ||
        start != launch_.start || row_.name() != launch_.dispatch.name) {
      hand_over_launch();
      launch_.dispatch = {};
      launch_.is_open = read_dispatch(launch_.dispatch);
      if (!launch_.is_open) return;
      if (repeats_) launch_.dispatch.dispatch_id = id;
      launch_.stream = owner;
      launch_.start = start;
      counter_columns_.add_launch_figures(row_, launch_.counters);
      launch_.figure_count = launch_.counters.size();
      launch_.rows = 0;
    }
    ++launch_.rows;
    counter_columns_.add_counters(row_, launch_.counters, launch_.counters.size() > launch_.figure_count);
  }

  void hand_over_launch() {
    if (!std::exchange(launch_.is_open, false)) return;
    if (launch_.counters.size() == launch_.figure_count) launch_.counters.clear();
    if (taker_) {
      taker_(launch_.dispatch, launch_.counters, launch_.rows);
    } else {
      const bool is_new = !repeats_ || seen_.insert(launch_.stream, launch_.dispatch.dispatch_id);
      if (rules_.kernels && is_new) launch_.stream->push(launch_.dispatch);
      if (!launch_.counters.empty()) launch_.stream->push_counters(launch_.dispatch, launch_.counters);
    }
    launch_.counters.clear();
  }

  void operation_row() {
    const std::string operation(csv::bare(row_.field(columns_.operation)));
    if (has_text(lower(operation), "copy")) {
      copy_row(sink_.intern(operation, AORTA_KIND_COPY));
    } else if (rules_.kernels && recording_.subject == "operation" && row_.name() != blank_name) {
      dispatch_row();
    }
  }

  void range_row() {
    aorta_range range{};
    if (!has_name() || read_times(range.start_ns, range.end_ns) != Times::sound) return;
    range.name = row_.name();
    range.kind = kind_of_domain(row_.field(columns_.domain));
    if (detailed_) add_ids(range);
    stream_of_row().push(range);
  }

  // A range is two rows with one id, and the second has no message. What is never closed is an instant.
  void roctx_row() {
    const auto time = row_.integer(columns_.start);
    if (!time.is_exact()) return row_.skip_row("the timestamp is rounded or unreadable", row_.field(columns_.start));
    const auto id = row_.id(columns_.correlation);
    if (row_.name() != blank_name)
      return open_ranges_[id].push_back({row_.name(), AORTA_KIND_MARKER, time.value, time.value, id, 0});
    const auto open = open_ranges_.find(id);
    if (open == open_ranges_.end() || time.value < open->second.back().start_ns)
      return row_.skip_row("it ends a range that never began");
    open->second.back().end_ns = time.value;
    stream().push(open->second.back());
    open->second.pop_back();
    closed_unnumbered_range_ |= id == 0;
    if (open->second.empty()) open_ranges_.erase(open);
  }

  void copy_row(aorta_name name) {
    aorta_copy copy{};
    if (name == blank_name) return row_.skip_row("the name is blank");
    if (read_times(copy.start_ns, copy.end_ns) != Times::sound) return;
    copy.name = name;
    copy.device = device_of_copy(row_.field(static_cast<int>(layout_.name_column)), device(columns_.source_device),
                                 device(columns_.device));
    copy.stream_id = row_.id(columns_.stream);
    copy.correlation_id = row_.id(columns_.correlation);
    stream().push(copy);
  }

  void total_row() {
    const int total_column = layout_.find({"totaldurationns"});
    const auto total = row_.integer(total_column);
    const auto sum_above = std::exchange(sum_of_totals_, sum_of_totals_ + static_cast<std::uint64_t>(total.value));
    if (!has_name()) return;
    const auto calls = row_.id(layout_.find({"calls"}));
    if (total.quality == csv::Integer::Quality::rounded) {
      return row_.skip_row(
          "the total is ruined: it was rounded, as a spreadsheet does. Use the profiler's original file",
          row_.field(total_column));
    }
    if (!total.is_exact())
      return row_.skip_row("the total is not a whole number of nanoseconds", row_.field(total_column));
    const auto label = lower(csv::bare(row_.field(static_cast<int>(layout_.name_column))));
    if (contains(Strings{"total", "totals", "total:", "grand total", "sum"}, label) &&
        std::cmp_equal(total.value, sum_above))
      return row_.note_flaw("skipped: it is the sum of the rows above it", label);
    if (calls == 0) row_.note_flaw("with no readable number of calls");
    auto least = static_cast<std::int64_t>(row_.id(layout_.find({"minns"})));
    auto most = static_cast<std::int64_t>(row_.id(layout_.find({"maxns"})));
    if (least > most) least = most = 0;
    stream().push(aorta_total{row_.name(), kind_of_names(recording_), calls, total.value, least, most});
  }

  void agent_row() {
    const auto text = [&](const char* key) {
      const int column = layout_.find({replace_all(key, "_", "")});
      return std::string(column >= 0 ? csv::bare(row_.field(column)) : "");
    };
    if (text("agenttype") == "GPU") Gpu(device(layout_.find({"logicalnodeid"})), text).describe(sink_.process());
  }

  struct OpenLaunch {
    bool is_open = false;
    aorta_dispatch dispatch{};
    std::string start;
    sdk::Stream* stream = nullptr;
    Counters counters;
    std::size_t figure_count = 0;
    std::size_t rows = 0;
  };

  const Recording& recording_;
  const TableRules& rules_;
  const csv::Layout& layout_;
  Columns columns_;
  ProcessSink& sink_;
  CounterColumns counter_columns_;
  LaunchTaker taker_;
  bool repeats_;
  bool is_plain_;
  bool detailed_;
  csv::Reader row_;
  PartOutcome outcome_;

  std::map<std::uint64_t, sdk::Stream> streams_;
  sdk::Stream* stream_ = nullptr;
  std::uint64_t stream_pid_ = 0;
  std::string device_field_;
  std::int32_t device_ = AORTA_NO_DEVICE;
  std::map<const sdk::Process*, sdk::Stream> guid_streams_;
  OpenLaunch launch_;
  SeenDispatches seen_;
  StreamOrder stream_order_;
  std::map<std::uint64_t, std::vector<aorta_range>> open_ranges_;
  bool closed_unnumbered_range_ = false;
  std::uint64_t sum_of_totals_ = 0;
};

}  // namespace

PartOutcome read_rows(const Recording& recording, TablePart part, ProcessSink& sink, const TableRules& rules) {
  return RowReader(recording, part, sink, rules).read();
}

}  // namespace aorta::rocm
