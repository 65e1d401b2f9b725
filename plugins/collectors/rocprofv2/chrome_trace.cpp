#include "plugins/collectors/rocprofv2/chrome_trace.hpp"

#include <map>

#include "plugins/shared/chrome/reader.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv2 {
namespace {

using chrome::parse_count;

constexpr std::uint64_t most_microseconds = INT64_MAX / 2000;

class ChromeTraceReader {
 public:
  ChromeTraceReader(std::string path, rocm::ProcessSink& sink)
      : path_(std::move(path)), sink_(sink), stream_(sink.process()) {}

  // --kernel-trace lists a kernel under "gpu", and --hip-trace lists it again under "GPU". One of them counts.
  void read() {
    const auto trace = chrome::outline_trace(path_);
    if (!trace) throw sdk::Invalid(path_ + " has no list of trace events");
    chrome::Reader reader(*trace);
    reader.read([this](const chrome::Event& event) { add(event); });
    if (kernels_ == 0 && saw_hip_kernels_) {
      second_pass_ = true;
      chrome::Reader(*trace).read([this](const chrome::Event& event) { add(event); });
    }
    add_instant_markers();
    const auto& call = sink_.call();
    for (const auto& loss : reader.losses()) call.warn_of_loss(loss);
    if (records_ == 0) call.warn(path_ + " holds no kernel, copy, API call or marker");
    sink_.report_skipped(path_, skipped_, "event");
    if (kernels_ > 0)
      call.warn(
          "rocprofv2's JSON has whole microseconds, so short kernels are imprecise; its file plugin has nanoseconds");
  }

 private:
  void add(const chrome::Event& event) {
    if (!event.is_span()) return;
    const auto category = event.category;
    const auto lane = parse_count(event.tid).value_or(0);
    const auto correlation = parse_count(event.argument("cid")).value_or(0);
    saw_hip_kernels_ |= category == "GPU";
    if (category == (second_pass_ ? "GPU" : "gpu")) {
      aorta_dispatch dispatch{};
      dispatch.device = static_cast<std::int32_t>(lane & INT32_MAX) - 1;
      dispatch.correlation_id = correlation;
      kernels_ += push(dispatch, AORTA_KIND_KERNEL, event) ? 1 : 0;
    } else if (category == "COPY" && !second_pass_) {
      aorta_copy copy{0, AORTA_NO_DEVICE, 0, 0, correlation, lane, 0};
      push(copy, AORTA_KIND_COPY, event);
    } else if (category == "CPU" && !second_pass_ && is_marker_edge(event)) {
      add_marker_edge(event, lane);
    } else if (category == "CPU" && !second_pass_) {
      // API calls and markers share a category, so only the name tells them apart.
      const auto name = event.name;
      const bool is_call =
          is_identifier(name) && (name.starts_with("hip") || name.starts_with("__hip") || name.starts_with("hsa_"));
      aorta_range range{0, is_call ? AORTA_KIND_API_CALL : AORTA_KIND_MARKER, 0, 0, correlation, lane};
      push(range, range.kind, event);
    }
  }

  // A ROCTx call has no end, so the plugin writes 0 less its start as the duration, in unsigned arithmetic.
  static bool is_marker_edge(const chrome::Event& event) {
    const auto start = parse_count(event.start).value_or(0);
    return start > 0 && start <= most_microseconds && event.duration == std::to_string(0 - start);
  }

  // An edge with no text ends the thread's innermost range.
  void add_marker_edge(const chrome::Event& event, std::uint64_t thread) {
    const auto time = static_cast<std::int64_t>(parse_count(event.start).value_or(0) * 1000);
    const auto name = sink_.intern(chrome::unescape(event.name), AORTA_KIND_MARKER);
    ++records_;
    auto& open = open_markers_[thread];
    if (name != rocm::blank_name) {
      open.push_back({name, AORTA_KIND_MARKER, time, time, 0, thread});
    } else if (open.empty() || time < open.back().start_ns) {
      ++skipped_;
    } else {
      open.back().end_ns = time;
      stream_.push(open.back());
      open.pop_back();
      closed_a_marker_ = true;
    }
  }

  void add_instant_markers() {
    std::size_t count = 0;
    for (const auto& [thread, open] : open_markers_) {
      for (const auto& mark : open) stream_.push(mark);
      count += open.size();
    }
    if (count > 0 && closed_a_marker_) sink_.call().warn(text_of("{}: {}", path_, rocm::unsure_markers));
  }

  template <typename Record>
  bool push(Record& record, std::uint32_t kind, const chrome::Event& event) {
    const auto start = parse_count(event.start).value_or(UINT64_MAX);
    const auto duration = parse_count(event.duration).value_or(UINT64_MAX);
    auto& name = names_[{kind, chrome::unescape(event.name)}];
    if (name == 0) name = sink_.intern(chrome::unescape(event.name), kind);
    if (name >= rocm::blank_name || start > most_microseconds || duration > most_microseconds) {
      ++skipped_;
      return false;
    }
    ++records_;
    record.name = name;
    record.start_ns = static_cast<std::int64_t>(start * 1000);
    record.end_ns = static_cast<std::int64_t>((start + duration) * 1000);
    stream_.push(record);
    return true;
  }

  std::string path_;
  rocm::ProcessSink& sink_;
  sdk::Stream stream_;
  std::map<std::pair<std::uint32_t, std::string>, aorta_name> names_;
  std::map<std::uint64_t, std::vector<aorta_range>> open_markers_;  // by thread
  bool closed_a_marker_ = false;
  std::size_t records_ = 0;
  std::size_t kernels_ = 0;
  std::size_t skipped_ = 0;
  bool saw_hip_kernels_ = false;
  bool second_pass_ = false;
};

}  // namespace

std::vector<Task> chrome_trace_tasks(const rocm::Recording& recording, const std::shared_ptr<rocm::ProcessSink>& sink) {
  return {[path = recording.path, sink] { ChromeTraceReader(path, *sink).read(); }};
}

}  // namespace aorta::rocprofv2
