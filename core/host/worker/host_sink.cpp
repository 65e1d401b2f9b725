#include "core/host/worker/host_sink.hpp"

#include <cmath>

// The ABI's opaque handles.
struct aorta_stream {
  aorta_process* process;
  std::unique_ptr<aorta::StreamHandler> handler;
};

struct aorta_process {
  aorta::HostSink* sink;
  bool is_replay;  // its times do not count
  std::string host;
  std::map<std::int32_t, std::int32_t> renumbered;  // the cards that it knows by another number
  std::unique_ptr<aorta::ProcessHandler> handler;
  std::map<aorta_stream*, std::unique_ptr<aorta_stream>> streams;
};

namespace aorta {
namespace {

HostSink& host_of(const aorta_sink* sink) { return *static_cast<HostSink*>(sink->host_data); }

bool is_span(std::int64_t start, std::int64_t end) { return start >= 0 && end >= start; }
bool is_sound(const aorta_copy& record) { return is_span(record.start_ns, record.end_ns); }

bool is_sound(const aorta_counter& record) { return std::isfinite(record.value); }
bool is_sound(const aorta_sample& record) { return record.count > 0; }
bool is_sound(const aorta_collective& record) { return record.duration_ns >= 0; }

bool is_sound(const aorta_frame& record) {
  return record.kind <= AORTA_FRAME_MODULE && is_span(record.start_ns, record.end_ns);
}
bool is_sound(const aorta_dispatch& record) {
  return (record.flags & AORTA_DISPATCH_UNTIMED) != 0 || is_span(record.start_ns, record.end_ns);
}

bool is_sound(const aorta_range& record) {
  return (record.kind == AORTA_KIND_API_CALL || record.kind == AORTA_KIND_MARKER) &&
         is_span(record.start_ns, record.end_ns);
}

bool is_sound(const aorta_total& record) {
  return record.kind >= AORTA_KIND_KERNEL && record.kind <= AORTA_KIND_COPY && record.total_ns >= 0 &&
         is_span(record.min_ns, record.max_ns);
}

// With the numbers of the cards in place of the process's own. `copy` holds them if any differs.
template <typename Record>
std::span<const Record> on_cards(const aorta_process& process, std::span<const Record> records,
                                 std::vector<Record>& copy) {
  if constexpr (requires(Record record) { record.device; }) {
    if (process.renumbered.empty()) return records;
    copy.assign(records.begin(), records.end());
    for (auto& record : copy) {
      if (const auto card = process.renumbered.find(record.device); card != process.renumbered.end())
        record.device = card->second;
    }
    return copy;
  } else {
    return records;
  }
}

}  // namespace

void HostSink::add_device(aorta_process& process, const aorta_device* given) {
  const auto device = read_sized(given, "aorta_device");
  auto number = device.id;
  DeviceAttributes attributes;
  for (const auto* const* pair = device.attributes; pair != nullptr && *pair != nullptr; pair += 2) {
    auto value = valid_utf8(required_text(pair[1], "attribute value"));
    if (std::string_view(pair[0]) != "card") {
      entry_named(attributes, valid_utf8(pair[0])) = std::move(value);
    } else if (device.id >= 0) {
      number = cards_.number_of(process.host, value, device.id);
    }
  }
  if (number != device.id) process.renumbered[device.id] = number;
  process.handler->device(number, valid_utf8(device.name != nullptr ? device.name : ""), attributes);
}

template <typename Record, typename Take>
void HostSink::check(const Record* records, std::size_t count, std::size_t stride, const Take& take) {
  if (records == nullptr || stride < first_size<Record>) {
    throw PluginFault(text_of("pushed records of {} bytes, and ABI {} needs at least {}", stride, AORTA_ABI_MAJOR,
                              first_size<Record>));
  }
  const auto& names = handler_.names();
  const auto acceptable = [&](const Record& record) {
    const auto is_name_or_none = [&](aorta_name name) { return name == 0 || names.is_valid(name); };
    if constexpr (std::is_same_v<Record, aorta_sample>) {
      if (!names.is_valid(record.instruction) || !is_name_or_none(record.source)) return false;
    } else if constexpr (std::is_same_v<Record, aorta_range>) {
      if (!is_name_or_none(record.shapes) || !is_name_or_none(record.scalars) || !is_name_or_none(record.types))
        return false;
    } else if constexpr (std::is_same_v<Record, aorta_dispatch>) {
      if (!is_name_or_none(record.group) || !is_name_or_none(record.operator_name)) return false;
    } else if constexpr (std::is_same_v<Record, aorta_frame>) {
      if (!is_name_or_none(record.file)) return false;
    } else if constexpr (std::is_same_v<Record, aorta_collective>) {
      if (!is_name_or_none(record.group)) return false;
    }
    if constexpr (std::is_same_v<Record, aorta_wait>) {
      return true;
    } else {
      return names.is_valid(record.name) && is_sound(record);
    }
  };
  if (stride == sizeof(Record) && std::all_of(records, records + count, acceptable))
    return take(std::span(records, count));
  std::vector<Record> kept;
  for (std::size_t index = 0; index < count; ++index) {
    Record record{};
    std::memcpy(&record, reinterpret_cast<const char*>(records) + index * stride, std::min(stride, sizeof record));
    if (acceptable(record)) kept.push_back(record);
  }
  refused_records_ += count - kept.size();
  if (!kept.empty()) take(std::span<const Record>(kept));
}

template <typename Record>
void HostSink::push(aorta_stream* stream, const Record* records, std::size_t count, std::size_t stride) {
  if (stream == nullptr || count == 0 || (stream->process->is_replay && !std::is_same_v<Record, aorta_sample>)) return;
  auto& self = *stream->process->sink;
  self.call_.shielded([&] {
    self.check(records, count, stride, [&](auto given) {
      std::vector<Record> copy;
      const auto sound = on_cards(*stream->process, given, copy);
      if (self.input_.spans.empty()) return stream->handler->add(sound);
      if (const auto kept = self.within_spans(sound); !kept.empty()) stream->handler->add(std::span(kept));
    });
  });
}

void HostSink::push_counters(aorta_stream* stream, const aorta_dispatch* dispatch, std::size_t dispatch_size,
                             const aorta_counter* records, std::size_t count, std::size_t stride) {
  if (stream == nullptr || count == 0) return;
  auto& self = *stream->process->sink;
  self.call_.shielded([&] {
    self.check(dispatch, 1, dispatch_size, [&](auto given) {
      std::vector<aorta_dispatch> copy;
      const auto launch = on_cards(*stream->process, given, copy);
      if (!self.input_.spans.empty() && self.within_spans(launch).empty()) return;
      self.check(records, count, stride, [&](auto values) { stream->handler->add(launch.front(), values); });
    });
  });
}

HostSink::HostSink(HostCall& call, RecordHandler& handler, const CollectorInput& input, CardNumbers& cards)
    : call_(call), handler_(handler), input_(input), cards_(cards) {
  sink_.struct_size = sizeof sink_;
  sink_.host_data = this;
  sink_.wants = (handler.wants_detail() ? AORTA_WANTS_DETAIL : 0) | (handler.wants_shapes() ? AORTA_WANTS_SHAPES : 0) |
                (handler.wants_links() ? AORTA_WANTS_LINKS : 0);
  sink_.intern = [](const aorta_sink* sink, const char* text, std::uint32_t kind) {
    auto& self = host_of(sink);
    aorta_name name = 0;
    self.call_.shielded([&] {
      const std::string_view raw = required_text(text, "name");
      name = self.handler_.names().intern(raw, kind == AORTA_KIND_KERNEL);
      const auto& stored = self.handler_.names().text(name);
      if (has_text(stored, "\xEF\xBF\xBD") && valid_utf8(raw) != raw) {
        self.call_.note_violation("a name is not valid UTF-8; its bad bytes were replaced");
      }
    });
    return name;
  };
  sink_.open_process = [](const aorta_sink* sink, const aorta_process_info* info) {
    aorta_process* process = nullptr;
    host_of(sink).call_.shielded([&] { process = host_of(sink).open_process(info); });
    return process;
  };
  sink_.close_process = [](aorta_process* process) {
    if (process != nullptr) process->sink->call_.shielded([&] { process->sink->close_process(process); });
  };
  sink_.device = [](aorta_process* process, const aorta_device* device) {
    if (process != nullptr) process->sink->call_.shielded([&] { process->sink->add_device(*process, device); });
  };
  sink_.open_stream = [](aorta_process* process) {
    aorta_stream* stream = nullptr;
    if (process != nullptr) process->sink->call_.shielded([&] { stream = process->sink->open_stream(process); });
    return stream;
  };
  sink_.close_stream = [](aorta_stream* stream) {
    if (stream != nullptr) stream->process->sink->call_.shielded([&] { stream->process->sink->close_stream(stream); });
  };
  sink_.dispatches = push<aorta_dispatch>;
  sink_.ranges = push<aorta_range>;
  sink_.copies = push<aorta_copy>;
  sink_.totals = push<aorta_total>;
  sink_.samples = push<aorta_sample>;
  sink_.collectives = push<aorta_collective>;
  sink_.frames = push<aorta_frame>;
  sink_.waits = push<aorta_wait>;
  sink_.counters = push_counters;
  sink_.metric = [](const aorta_sink* sink, const aorta_metric* metric) {
    host_of(sink).call_.shielded([&] { host_of(sink).add_metric(metric); });
  };
}

HostSink::~HostSink() = default;

aorta_process* HostSink::open_process(const aorta_process_info* given) {
  const auto info = read_sized(given, "aorta_process_info");
  const auto text = [](const char* maybe) { return valid_utf8(maybe != nullptr ? maybe : ""); };
  auto process = std::make_unique<aorta_process>();
  process->sink = this;
  process->is_replay = info.pass > 0;
  auto host = input_.host.value_or(text(info.host));
  // Ranks that do not say where they ran must not be taken to share devices, or a clock.
  if (host.empty() && input_.rank) host = text_of("(host of rank {})", *input_.rank);
  process->host = host;
  process->handler = handler_.open_process({host, text(info.format), info.pid,
                                            static_cast<std::int32_t>(input_.rank.value_or(info.rank)), info.pass,
                                            (info.flags & AORTA_PROCESS_ALONE) != 0});
  auto* handle = process.get();
  const std::lock_guard lock(mutex_);
  processes_[handle] = std::move(process);
  return handle;
}

aorta_stream* HostSink::open_stream(aorta_process* process) {
  auto stream = std::make_unique<aorta_stream>();
  stream->process = process;
  stream->handler = process->handler->open_stream();
  auto* handle = stream.get();
  const std::lock_guard lock(mutex_);
  process->streams[handle] = std::move(stream);
  return handle;
}

void HostSink::close_stream(aorta_stream* stream) {
  std::unique_lock lock(mutex_);
  const auto owned = stream->process->streams.extract(stream);
  lock.unlock();
  stream->handler->close();
}

void HostSink::close_process(aorta_process* process) {
  std::unique_lock lock(mutex_);
  const auto owned = processes_.extract(process);
  lock.unlock();
  while (!process->streams.empty()) close_stream(process->streams.begin()->first);
  process->handler->close();
}

void HostSink::add_metric(const aorta_metric* given) {
  if (const auto metric = call_.checked_metric(given)) handler_.metric(*metric);
}

template <typename Record>
std::vector<Record> HostSink::within_spans(std::span<const Record> records) {
  std::vector<Record> kept;
  if constexpr (requires(Record record) { record.start_ns; }) {
    std::ranges::copy_if(records, std::back_inserter(kept), [&](const Record& record) {
      return std::ranges::any_of(input_.spans, [&](const TimeSpan& span) { return span.holds(record.start_ns); });
    });
  }
  (kept.empty() ? has_records_outside_ : has_records_inside_) = true;
  return kept;
}

void HostSink::finish() {
  if (has_records_outside_ && !has_records_inside_) {
    call_.warn(
        "none of the server's records lies within the time that the client ran. Either it did no GPU work then, or "
        "this profiler gives no time of day, and another collector must be used");
  }
  while (!processes_.empty()) call_.shielded([&] { close_process(processes_.begin()->first); });
  if (refused_records_ == 0) return;
  call_.note_violation(
      text_of("{} left out for an unknown name or kind, a value that is not finite, or ending before starting",
              count_of(refused_records_, "record")));
}

}  // namespace aorta
