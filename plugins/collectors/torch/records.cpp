#include "plugins/collectors/torch/records.hpp"

namespace aorta::torch {
namespace {

using chrome::is_word;
using chrome::parse_count;

constexpr std::int64_t minute_ns = 60'000'000'000;

std::int32_t device_of(std::string_view text) {
  const auto number = parse_count(text).value_or(UINT64_MAX);
  return number <= INT32_MAX ? static_cast<std::int32_t>(number) : AORTA_NO_DEVICE;
}

// "7", "stream 7", or any text.
std::uint64_t lane_of(std::string_view text) {
  if (const auto number = parse_count(text.substr(text.rfind(' ') + 1))) return *number;
  return std::hash<std::string_view>()(text);
}

void set_extents(std::string_view list, std::uint32_t* extents) {
  std::size_t axis = 0;
  for (const char c : list) {
    axis += c == ',' ? 1 : 0;
    if (is_digit(c) && axis < 3) extents[axis] = 10 * extents[axis] + static_cast<std::uint32_t>(c - '0');
  }
}

// By c10's names for types.
std::uint64_t bytes_of_element(std::string_view type) {
  if (type == "ComplexDouble") return 16;
  if (type == "Double" || type == "Long" || type == "UInt64" || type == "ComplexFloat") return 8;
  if (type == "Float" || type == "Int" || type == "UInt32") return 4;
  if (type == "Half" || type == "BFloat16" || type == "Short" || type == "UInt16") return 2;
  return type == "Byte" || type == "Char" || type == "Bool" || type.starts_with("Float8") ? 1 : 0;
}

aorta_collective collective_of(const chrome::Event& event, chrome::Names& names, std::int64_t duration_ns) {
  const auto count = [&](const char* key) { return parse_count(event.argument(key)).value_or(0); };
  return {names.of(event.argument("collective name")),
          names.of(event.argument("process group name")),
          static_cast<std::uint32_t>(count("group size")),
          0,
          std::max(count("in msg nelems"), count("out msg nelems")) * bytes_of_element(event.argument("dtype")),
          duration_ns};
}

// aorta's own recorder names its ranges "aorta: train.py:83: step", "aorta: nn.Module: blocks.3.mlp" and so on.
constexpr std::string_view own_frame_prefix = "aorta: ";

// Kineto's are "train.py(77): step", "nn.Module: Linear_24" and "<built-in function sleep>".
aorta_frame parse_frame(std::string_view text, const sdk::Sink& sink) {
  const auto name = [&](std::string_view part) { return sink.intern(std::string(part), AORTA_KIND_OTHER); };
  if (text.starts_with(own_frame_prefix)) text.remove_prefix(own_frame_prefix.size());
  if (constexpr std::string_view prefix = "nn.Module: "; text.starts_with(prefix))
    return {.name = name(text.substr(prefix.size())), .kind = AORTA_FRAME_MODULE};
  const auto colon = text.rfind(": ");
  if (colon == std::string_view::npos || text.starts_with("<built-in")) {
    const auto words = split(text, " >");
    return {.name = name(words.size() > 2 ? words[2] : "native code"), .kind = AORTA_FRAME_NATIVE};
  }
  const bool is_a_line = !text.substr(0, colon).ends_with(')');
  const auto place = text.substr(0, is_a_line ? colon : colon - 1);
  const auto mark = std::min(place.rfind(is_a_line ? ':' : '('), place.size());
  return {.name = name(text.substr(colon + 2)),
          .kind = is_a_line ? AORTA_FRAME_LINE : AORTA_FRAME_FUNCTION,
          .file = name(place.substr(0, mark)),
          .line = static_cast<std::uint32_t>(parse_count(place.substr(std::min(mark + 1, place.size()))).value_or(0))};
}

// However the list is laid out in the file.
std::string compact_list(std::string_view list) {
  std::string text;
  for (const char c : list) {
    if (c > ' ') text += c;
    if (c == ',') text += ' ';
  }
  return text;
}

}  // namespace

Records::Records(sdk::Sink sink, const sdk::Process& process, MergedProcess merged, const chrome::Outline& trace,
                 std::int64_t base_ns)
    : sink_(sink),
      stream_(process),
      merged_(std::move(merged)),
      has_rank_arguments_(trace.has_rank_arguments),
      base_ns_(base_ns),
      starts_late_(trace.early_start_ns > minute_ns),
      wants_detail_(sink.wants_detail()),
      wants_shapes_(sink.wants_shapes() || sink.wants_links()),
      wants_links_(sink.wants_links()),
      kernels_(sink, AORTA_KIND_KERNEL),
      copies_(sink, AORTA_KIND_COPY),
      others_(sink, AORTA_KIND_OTHER) {}

// SGLang puts the rank before each pid, as in "[TP01-DP00] 4242".
sdk::Stream& Records::stream_of(const chrome::Event& event) {
  const bool is_labelled = event.pid.starts_with("[TP");
  if (!is_labelled && !has_rank_arguments_) return stream_;
  const auto label = is_labelled ? event.pid.substr(3, event.pid.find(']') - 3) : event.argument("rank");
  if (const auto known = merged_streams_.find(label); known != merged_streams_.end()) return known->second;
  const auto dash = std::min(label.find('-'), label.size());
  const auto& process =
      merged_(std::string(label.substr(std::min(dash + 1, label.size()))), device_of(label.substr(0, dash)));
  return merged_streams_.try_emplace(std::string(label), process).first->second;
}

template <typename Record>
bool Records::set_times(const chrome::Event& event, Record& record) const {
  const auto start = chrome::parse_microseconds(event.start);
  const auto duration = chrome::parse_microseconds(event.duration).value_or(-1);
  return start && duration >= 0 && !__builtin_add_overflow(*start, base_ns_, &record.start_ns) &&
         record.start_ns >= 0 && !__builtin_add_overflow(record.start_ns, duration, &record.end_ns);
}

void Records::add_kernel(const chrome::Event& event) {
  aorta_dispatch kernel{.name = kernels_.of(event.name),
                        .device = device_of(event.pid),
                        .stream_id = lane_of(event.tid),
                        .flags = AORTA_DISPATCH_HAS_STREAM};
  if (kernel.name == 0) {
    ++counts_.unsound_kernels;
    return;
  }
  // With no start, the duration may be the end.
  const bool is_timed =
      set_times(event, kernel) && !(lacks_its_start(kernel.start_ns) && kernel.end_ns - kernel.start_ns > minute_ns);
  if (!is_timed) kernel.flags |= AORTA_DISPATCH_UNTIMED;
  if (is_timed && lacks_its_start(kernel.start_ns)) {
    kernel.flags |= AORTA_DISPATCH_UNPLACED;
    ++counts_.unplaced;
  }
  event.each_argument([&](std::string_view key, std::string_view value) {
    if (is_word(key, "device")) kernel.device = device_of(value);
    if (is_word(key, "stream")) kernel.stream_id = lane_of(value);
    if (is_word(key, "correlation")) kernel.correlation_id = parse_count(value).value_or(0);
    if (wants_detail_ && is_word(key, "grid")) set_extents(value, kernel.grid);
    if (wants_detail_ && is_word(key, "block")) set_extents(value, kernel.block);
    if (is_word(key, "collective name") && !value.empty()) kernel.flags |= AORTA_DISPATCH_COMMUNICATES;
    return true;
  });
  if (wants_detail_ && (kernel.flags & AORTA_DISPATCH_COMMUNICATES) != 0) {
    const auto ranks = compact_list(event.argument("process group ranks"));
    kernel.group = others_.of(std::string(event.argument("process group name")) + (ranks.empty() ? "" : " " + ranks));
  }
  stream_of(event).push(kernel);
  ++counts_.kernels;
  if (is_timed && (kernel.flags & AORTA_DISPATCH_COMMUNICATES) != 0)
    stream_of(event).push(collective_of(event, others_, kernel.end_ns - kernel.start_ns));
}

void Records::add_copy(const chrome::Event& event) {
  aorta_copy copy{.name = copies_.of(event.name), .device = device_of(event.pid), .stream_id = lane_of(event.tid)};
  if (copy.name == 0 || !set_times(event, copy) || lacks_its_start(copy.start_ns)) {
    ++counts_.unsound_others;
    return;
  }
  if (has_text(event.name, "Pinned")) copy.memory = AORTA_MEMORY_PINNED;
  if (has_text(event.name, "Pageable")) copy.memory = AORTA_MEMORY_PAGEABLE;
  event.each_argument([&](std::string_view key, std::string_view value) {
    if (is_word(key, "device") || is_word(key, "indevice")) copy.device = device_of(value);
    if (is_word(key, "correlation")) copy.correlation_id = parse_count(value).value_or(0);
    if (is_word(key, "stream")) copy.stream_id = lane_of(value);
    if (is_word(key, "bytes")) copy.bytes = parse_count(value).value_or(0);
    return true;
  });
  stream_of(event).push(copy);
  ++counts_.others;
}

aorta_name Records::list_named(std::string_view list) {
  const auto known = lists_.find(list);
  return known != lists_.end() ? known->second : lists_[std::string(list)] = others_.of(compact_list(list));
}

void Records::describe_operator(const chrome::Event& event, aorta_range& range) {
  event.each_argument([&](std::string_view key, std::string_view value) {
    if (is_word(key, "input dims")) range.shapes = list_named(value);
    // Other operators' values vary without end, and say nothing of their work.
    if (is_word(key, "concrete inputs") && has_text(event.name, "attention")) range.scalars = list_named(value);
    if (wants_links_ && is_word(key, "input type")) range.types = list_named(value);
    if (wants_links_ && is_word(key, "sequence number"))
      range.sequence = static_cast<std::uint32_t>(parse_count(value).value_or(UINT64_MAX) + 1);
    return true;
  });
  // The node inside it has the same number.
  if (event.name.starts_with("autograd::engine::evaluate_function")) {
    range.role = AORTA_ROLE_BACKWARD;
  } else if (has_text(event.name, "Backward")) {
    range.sequence = 0;
  }
}

void Records::add_frame(const chrome::Event& event, std::string_view text) {
  if (!wants_links_) return;
  text = text.substr(0, text.find(" at 0x"));
  auto known = frames_.find(text);
  if (known == frames_.end()) known = frames_.emplace(text, parse_frame(chrome::unescape(text), sink_)).first;
  auto frame = known->second;
  frame.thread_id = lane_of(event.tid);
  if (set_times(event, frame)) stream_of(event).push(frame);
}

void Records::add_wait(const chrome::Event& event) {
  const auto number = [&](const char* key) { return parse_count(event.argument(key)); };
  const bool by_host = event.name != "Stream Wait Event";
  const auto awaited = number(event.name == "Stream Sync" ? "stream" : "wait_on_stream");
  aorta_range times{};
  if (!wants_links_ || !awaited || !set_times(event, times)) return;
  stream_of(event).push(aorta_wait{times.start_ns, number("correlation").value_or(0), *awaited,
                                   number("wait_on_cuda_event_record_corr_id").value_or(0),
                                   number("stream").value_or(0), by_host ? 1U : 0U, 0});
}

void Records::add_range(const chrome::Event& event, std::uint32_t kind, std::uint32_t role) {
  if (event.name.starts_with(own_frame_prefix)) return add_frame(event, event.name);
  aorta_range range{.name = others_.of(event.name), .kind = kind, .thread_id = lane_of(event.tid), .role = role};
  if (range.name == 0 || !set_times(event, range) || lacks_its_start(range.start_ns)) {
    ++counts_.unsound_others;
    return;
  }
  if (kind == AORTA_KIND_API_CALL) {
    if (wants_detail_) range.correlation_id = parse_count(event.argument("correlation")).value_or(0);
  } else if (event.name.starts_with("ProfilerStep#")) {
    range.role = AORTA_ROLE_STEP;
  } else if (wants_shapes_) {
    describe_operator(event, range);
  }
  stream_of(event).push(range);
  ++counts_.others;
}

void Records::add(const chrome::Event& event) {
  if (!event.is_span()) return;
  const auto is = [&](auto... words) { return (is_word(event.category, words) || ...); };
  if (is("cpu_op", "operator")) return add_range(event, AORTA_KIND_MARKER, AORTA_ROLE_OPERATOR);
  if (is("cuda_runtime", "cuda_driver", "runtime", "xpu_runtime"))
    return add_range(event, AORTA_KIND_API_CALL, AORTA_ROLE_UNKNOWN);
  if (is("kernel")) return add_kernel(event);
  if (is("gpu_memcpy", "gpu_memset", "memcpy", "memset")) return add_copy(event);
  if (is("python_function")) return add_frame(event, event.name);
  if (is("cuda_sync")) return add_wait(event);
  if (is("user_annotation")) add_range(event, AORTA_KIND_MARKER, AORTA_ROLE_UNKNOWN);
}

}  // namespace aorta::torch
