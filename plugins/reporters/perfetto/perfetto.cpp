// Writes the Trace Event format, which ui.perfetto.dev opens.
#include <aorta/plugin.hpp>
#include <map>
#include <set>
#include <tuple>

#include "plugins/shared/results.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

constexpr const char* trace_name = "trace.perfetto.json";

struct Slice {
  std::int64_t start_ns;
  std::int64_t end_ns;
  const std::string* name;
  std::uint32_t kind;
  std::array<std::uint32_t, 6> shape;  // grid, then block
};

std::string microseconds(std::int64_t ns) { return text_of("{}.{:03}", ns / 1000, ns % 1000); }

std::string track_of(const aorta_event& event) {
  if (event.kind == AORTA_KIND_API_CALL || event.kind == AORTA_KIND_MARKER) return text_of("Thread {}", event.lane);
  const auto device = event.device == AORTA_NO_DEVICE ? "GPU" : text_of("GPU {}", event.device);
  return text_of("{} {} {}", device, event.kind == AORTA_KIND_COPY ? "copies, stream" : "stream", event.lane);
}

// The events of one recording.
class Timeline {
 public:
  explicit Timeline(std::size_t most_events) : events_left_(most_events) {}
  std::size_t left_out() const { return left_out_; }
  bool empty() const { return processes_.empty(); }

  void add(const aorta_event& event) {
    if (events_left_ == 0) {
      ++left_out_;
      return;
    }
    --events_left_;
    const auto& process = *event.process;
    Slice slice{event.start_ns, event.end_ns, &*names_.emplace(event.name).first, event.kind, {}};
    if (const auto* kernel = event.dispatch)
      slice.shape = {kernel->grid[0],  kernel->grid[1],  kernel->grid[2],
                     kernel->block[0], kernel->block[1], kernel->block[2]};
    processes_[{process.rank, process.host, process.pid}][track_of(event)].push_back(slice);
    // Hosts have clocks of their own, so each starts at its first event.
    auto& origin = origins_.try_emplace(process.host, event.start_ns).first->second;
    origin = std::min(origin, event.start_ns);
  }

  // A track of the first process, from a list of names, starts and ends.
  void add_track(const std::string& track, const Value& spans) {
    for (const auto& span : spans.items())
      processes_.begin()->second[track].push_back({span.at(1).integer(),
                                                   span.at(2).integer(),
                                                   &*names_.emplace(span.at(0).text()).first,
                                                   AORTA_KIND_MARKER,
                                                   {}});
  }

  // Puts the command's start at 0, where the profiler's clock is one of the host's. False if it is not.
  bool align_with(const Sampled& sampled) {
    double length_ms = 0;
    for (const auto& series : sampled.series) length_ms = std::max(length_ms, series.times_ms.back());
    bool is_aligned = false;
    for (auto& [host, origin] : origins_) {
      for (const auto start : sampled.started_ns) {
        if (origin < start || static_cast<double>(origin - start) / 1e6 > length_ms + 1000) continue;
        origin = start;
        is_aligned = true;
      }
    }
    return is_aligned;
  }

  void write(const std::string& label, int& next_id, const sdk::Report& output) {
    for (auto& [key, tracks] : processes_) {
      const auto& [rank, host, pid] = key;
      const int process = ++next_id;
      const auto title = text_of("{}{}{}{}", label, rank == AORTA_NO_RANK ? "" : text_of(" rank {}", rank),
                                 host.empty() ? "" : " on " + host, pid == 0 ? "" : text_of(" pid {}", pid));
      text_ += text_of(
          ",\n"
          R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
          process, to_json(title));
      for (auto& [track, slices] : tracks) write_track(track, slices, origins_[host], process, next_id, output);
    }
    output.write(trace_name, std::exchange(text_, {}));
  }

 private:
  // Perfetto drops a slice that overlaps another of its track without nesting in it, so those get further tracks.
  void write_track(const std::string& track, std::vector<Slice>& slices, std::int64_t origin, int process, int& next_id,
                   const sdk::Report& output) {
    struct Row {
      int id;
      std::vector<std::int64_t> open_ends;
    };
    std::ranges::sort(slices, [](const Slice& a, const Slice& b) {
      return std::tie(a.start_ns, b.end_ns) < std::tie(b.start_ns, a.end_ns);
    });
    std::vector<Row> rows;
    for (const auto& slice : slices) {
      auto row = std::ranges::find_if(rows, [&](Row& each) {
        while (!each.open_ends.empty() && each.open_ends.back() <= slice.start_ns) each.open_ends.pop_back();
        return each.open_ends.empty() || slice.end_ns <= each.open_ends.back();
      });
      if (row == rows.end()) {
        row = rows.insert(row, {++next_id, {}});
        text_ += text_of(
            ",\n"
            R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
            process, row->id, to_json(rows.size() > 1 ? track + " (overlapping)" : track));
      }
      row->open_ends.push_back(slice.end_ns);
      write_slice(slice, origin, process, row->id);
      if (text_.size() > (1U << 20U)) output.write(trace_name, std::exchange(text_, {}));
    }
  }

  void write_slice(const Slice& slice, std::int64_t origin, int process, int row) {
    constexpr std::array categories{"", "kernel", "api", "marker", "copy"};
    auto& name = quoted_names_[slice.name];
    if (name.empty()) name = to_json(short_kernel_name(*slice.name, 200));
    text_ += text_of(
        ",\n"
        R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{})",
        name, categories.at(slice.kind), process, row, microseconds(slice.start_ns - origin),
        microseconds(slice.end_ns - slice.start_ns));
    const auto& shape = slice.shape;
    if (shape[0] > 0)
      text_ += text_of(R"(,"args":{{"grid":"{}x{}x{}","block":"{}x{}x{}"}})", shape[0], shape[1], shape[2], shape[3],
                       shape[4], shape[5]);
    text_ += '}';
  }

  std::size_t events_left_;
  std::size_t left_out_ = 0;
  std::set<std::string> names_;
  std::map<const std::string*, std::string> quoted_names_;
  std::map<std::tuple<std::int32_t, std::string, std::uint64_t>, std::map<std::string, std::vector<Slice>>> processes_;
  std::map<std::string, std::int64_t> origins_;
  std::string text_;
};

void write_series(const CellResult& cell, bool is_apart, int process, const sdk::Report& output) {
  const auto& sampled = or_none(cell.sampled);
  auto text = text_of(
      ",\n"
      R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
      process,
      to_json(text_of("{} trial {} sampled{}", cell.name, sampled.trial,
                      is_apart ? " (on another clock than its kernels)" : "")));
  for (const auto& series : sampled.series) {
    const auto name = to_json(text_of("{}{}", series.device ? text_of("GPU {} ", *series.device) : "", series.name));
    for (std::size_t at = 0; at < series.values.size(); ++at) {
      text += text_of(
          ",\n"
          R"({{"ph":"C","name":{},"pid":{},"ts":{:.0f},"args":{{{}:{}}}}})",
          name, process, std::max(0.0, 1000 * series.times_ms[at]),
          to_json(series.unit.empty() ? "value" : series.unit), series.values[at]);
    }
  }
  output.write(trace_name, text);
}

void report(const sdk::Call& call, const sdk::Report& output) {
  const auto results = read_outline(output);
  const auto& recordings = results.recordings;

  std::map<std::string, std::set<std::int64_t>> drawn;
  output.write(
      trace_name,
      R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"M","name":"process_name","pid":0,"args":{"name":"aorta"}})");
  int next_id = 0;
  std::set<std::string> apart;
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    const auto& cell = recordings[index].cell;
    const auto trial = recordings[index].trial;
    if (std::ssize(drawn[cell]) >= call.integer("trials") && !drawn[cell].contains(trial)) continue;
    Timeline timeline(static_cast<std::size_t>(std::max(1LL, call.integer("max_events"))));
    if (!output.replay(index, [&](const aorta_event& event) { timeline.add(event); }) || timeline.empty()) continue;
    drawn[cell].insert(trial);
    timeline.add_track("Critical path", results.explanation["critical_path"]);
    timeline.add_track("Findings", results.explanation["marks"]);
    const auto& sampled = std::ranges::find(results.cells, cell, &CellResult::name)->sampled;
    if (sampled && sampled->trial == trial && !timeline.align_with(*sampled)) apart.insert(cell);
    timeline.write(results.kind == RunKind::analysis ? cell : text_of("{} trial {}", cell, trial), next_id, output);
    if (timeline.left_out() > 0)
      call.warn(text_of("{}: {} left out; raise max_events, or filter the kernels", cell,
                        count_of(timeline.left_out(), "event")));
  }
  for (const auto& cell : results.cells) {
    if (cell.sampled) write_series(cell, apart.contains(cell.name), ++next_id, output);
  }
  output.write(trace_name, "\n]}\n");
  if (next_id == 0) call.warn("the timeline is empty, because no collector recorded single launches, calls or copies");
}

sdk::Plugin describe() {
  return {.name = "perfetto",
          .version = AORTA_VERSION,
          .summary = "trace.perfetto.json: a timeline for ui.perfetto.dev",
          .options = {{"trials", AORTA_OPTION_INTEGER, "How many trials of each cell to draw", "1"},
                      {"max_events", AORTA_OPTION_INTEGER, "The most events to draw for one trial", "1000000"}},
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
