#include "plugins/shared/chrome/outline.hpp"

#include <map>

#include "plugins/shared/chrome/events.hpp"
#include "support/error.hpp"
#include "support/input_file.hpp"

namespace aorta::chrome {
namespace {

constexpr std::size_t longest_header = 16U << 20U;
constexpr std::size_t longest_trailer = 1U << 20U;
constexpr std::size_t longest_sample = 16U << 20U;

// The offset of the value, in text with padding.
std::size_t find_value(const std::string& text, const std::string& key) {
  for (auto at = text.find('"'); at != std::string::npos; at = text.find('"', at + 1)) {
    if (!is_word(std::string_view(text).substr(at + 1, key.size()), key) || text[at + key.size() + 1] != '"') continue;
    Cursor cursor(text.data() + at + key.size() + 2);
    if (cursor.take(':') && cursor.peek() != '\0') return static_cast<std::size_t>(cursor.position() - text.data());
  }
  return std::string::npos;
}

// The offset of the list's bracket. Reads more of the file into `head` as needed.
std::size_t find_event_list(InputFile& file, std::string& head) {
  const auto first = head.find_first_not_of(" \n\r\t\xEF\xBB\xBF");
  if (first == std::string::npos || (head[first] != '[' && head[first] != '{')) return std::string::npos;
  if (head[first] == '[') return first;
  for (;;) {
    const auto at = find_value(head, "traceevents");
    if (at != std::string::npos) return head[at] == '[' ? at : std::string::npos;
    if (head.size() >= longest_header || has_text(head.substr(0, 100), "rocprofiler-sdk-tool")) return at;
    const auto more = file.read(3 * head.size());
    if (more.empty()) return at;
    head += more;
  }
}

// What the events say about their writer. Some signs belong to one writer alone. Others only hint at it: the HIP calls
// in a trace of PyTorch have a "cid" just as those of rocprofv2 do.
class WriterEvidence {
 public:
  void add(const Event& event) {
    static const Strings own_categories{"cpu_op",     "cuda_runtime",    "cuda_driver",    "gpu_memcpy",
                                        "gpu_memset", "user_annotation", "python_function"};
    static const Strings common_categories{"kernel", "memcpy", "memset", "runtime", "operator"};
    const auto has_id = [&](const char* key) { return !event.argument(key).empty(); };
    if (event.is_metadata()) {
      const auto label = event.argument("name");
      if (has_text(label, "/device:") || has_text(label, "/host:")) ++votes_[Writer::xla].first;
      if (has_text(label, "HIPBLITKERNELS")) ++votes_[Writer::rocprofv2].first;
    } else if (const auto category = lower(event.category); contains(own_categories, category)) {
      ++votes_[Writer::kineto].first;
    } else if (contains(common_categories, category) &&
               (has_id("correlation") || has_id("external id") || has_id("device") || has_id("stream"))) {
      ++votes_[Writer::kineto].second;
    } else if (has_id("cid")) {
      ++votes_[Writer::rocprofv2].second;
    }
  }

  void add_header(const std::string& header) {
    for (const char* key : {"schemaversion", "deviceproperties", "distributedinfo", "basetimenanoseconds"}) {
      if (!find_member(header, key).empty()) ++votes_[Writer::kineto].first;
    }
  }

  Writer writer() const { return leader().first; }
  bool is_settled() const {
    constexpr int enough_hints = 1000;
    return leader().second > std::pair(0, enough_hints);
  }

 private:
  using Votes = std::pair<int, int>;  // signs, and hints

  std::pair<Writer, Votes> leader() const {
    return *std::ranges::max_element(votes_, {}, [](const auto& each) { return each.second; });
  }

  std::map<Writer, Votes> votes_{{Writer::unknown, {}}};
};

// Returns whether there were events.
bool sample_events(std::string text, Outline& trace, WriterEvidence& evidence) {
  const auto size = std::min(text.size(), text.find('\0'));
  text.resize(size);
  text.append(padding, '\0');
  bool has_events = false;
  scan_events(std::string_view(text).substr(0, size), [&](const Event& event) {
    has_events |= !event.phase.empty();
    evidence.add(event);
    if (!event.is_span()) return;
    if (trace.early_start_ns == 0) trace.has_rank_arguments = !event.argument("pid_raw").empty();
    trace.early_start_ns = std::max(trace.early_start_ns, parse_microseconds(event.start).value_or(0));
    if (trace.host_pid == 0 && (is_word(event.category, "cpu_op") || is_word(event.category, "cuda_runtime")))
      trace.host_pid = parse_count(event.pid).value_or(0);
  });
  return has_events;
}

std::optional<Outline> outline_file(const std::string& path) {
  InputFile file(path);
  auto head = file.read(1U << 14U);
  const auto list = find_event_list(file, head);
  if (list == std::string::npos) return std::nullopt;
  Outline trace{.path = path, .header = head.substr(0, list + 1), .is_compressed = file.is_compressed()};
  auto sample = head.substr(list + 1) + file.read(1U << 15U);
  for (;;) {
    WriterEvidence evidence;
    const bool has_events = sample_events(sample, trace, evidence);
    const bool has_a_hint = evidence.writer() != Writer::unknown;
    evidence.add_header(trace.header);
    trace.writer = evidence.writer();
    // A header alone does not end the search, since the events also give the process and the time.
    const bool is_enough = !has_events || (has_a_hint && evidence.is_settled()) || sample.size() >= longest_sample;
    const auto more = is_enough ? "" : file.read(7 * sample.size());
    if (more.empty()) break;
    sample += more;
  }
  return trace;
}

}  // namespace

std::optional<Outline> outline_trace(const std::string& path) {
  try {
    return outline_file(path);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

std::string read_trailer(const Outline& trace) {
  const auto size = trace.is_compressed ? 0 : file_size(trace.path);
  InputFile file(trace.path, size - std::min<std::uint64_t>(size, longest_trailer));
  std::string earlier;
  std::string last = file.read(longest_trailer);
  for (std::string more; !(more = file.read(longest_trailer)).empty();) earlier = std::exchange(last, std::move(more));
  earlier += last;
  // It follows the last event.
  const auto events = earlier.rfind("\"ph\"");
  return events != std::string::npos ? earlier.substr(events) : earlier;
}

std::string find_member(const std::string& text, const std::string& key) {
  const auto at = find_value(text, key);
  if (at == std::string::npos) return "";
  const auto padded = text.substr(at) + std::string(padding, '\0');
  std::string_view value;
  return Cursor(padded.data()).value(value) ? std::string(value) : "";
}

}  // namespace aorta::chrome
