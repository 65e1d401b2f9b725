#include "core/measure/event_log.hpp"

#include <array>

namespace aorta {

namespace {

template <typename Event, typename Record, typename Convert>
void log_all(SortedLog<Event>& log, std::span<const Record> records, const Convert& convert) {
  std::array<Event, 128> batch;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before it is read
  while (!records.empty()) {
    const auto count = std::min(records.size(), batch.size());
    std::ranges::transform(records.first(count), batch.begin(), convert);
    log.add({batch.data(), count});
    records = records.subspan(count);
  }
}

std::uint32_t short_thread_id(std::uint64_t id) { return static_cast<std::uint32_t>(id ^ (id >> 32U) * 0x9E3779B9U); }

}  // namespace

std::uint32_t EventLog::open_process(const ProcessIdentity& identity) {
  const std::lock_guard lock(mutex_);
  const auto number = static_cast<std::uint32_t>(processes_.size());
  processes_.push_back({.identity = identity, .same_as = number});
  return number;
}

void EventLog::count_process(std::uint32_t process, Kinds kinds, std::uint32_t same_as, std::int32_t sole_device) {
  const std::lock_guard lock(mutex_);
  auto& entry = processes_[process];
  entry.counted = kinds;
  entry.same_as = same_as;
  entry.sole_device = sole_device;
}

void EventLog::add(std::uint32_t process, std::span<const aorta_dispatch> records) {
  log_all(gpu_, records, [&](const aorta_dispatch& record) {
    const bool is_timed = (record.flags & AORTA_DISPATCH_UNTIMED) == 0;
    const bool is_placed = is_timed && (record.flags & AORTA_DISPATCH_UNPLACED) == 0;
    return GpuEvent{is_placed ? record.start_ns : GpuEvent::unplaced,
                    is_timed ? record.end_ns - record.start_ns : -1,
                    record.correlation_id,
                    0,
                    process,
                    record.name,
                    record.device,
                    static_cast<std::uint32_t>(record.stream_id),
                    record.group != 0 ? record.group : record.operator_name,
                    false,
                    (record.flags & AORTA_DISPATCH_COMMUNICATES) != 0,
                    false};
  });
}

void EventLog::add(std::uint32_t process, std::span<const aorta_copy> records) {
  log_all(gpu_, records, [&](const aorta_copy& record) {
    return GpuEvent{record.start_ns,
                    record.end_ns - record.start_ns,
                    record.correlation_id,
                    record.bytes,
                    process,
                    record.name,
                    record.device,
                    static_cast<std::uint32_t>(record.stream_id),
                    0,
                    true,
                    false,
                    record.memory == AORTA_MEMORY_PAGEABLE};
  });
}

void EventLog::add(std::uint32_t process, std::span<const aorta_range> records) {
  thread_local std::uint16_t arrival = 0;
  bool saw_operator = false;
  log_all(host_, records, [&](const aorta_range& record) {
    saw_operator |= record.role == AORTA_ROLE_OPERATOR;
    return HostEvent{record.start_ns,
                     record.end_ns,
                     record.correlation_id,
                     short_thread_id(record.thread_id),
                     process,
                     record.name,
                     record.shapes,
                     record.scalars,
                     record.types,
                     record.sequence,
                     static_cast<std::uint8_t>(record.role),
                     record.kind == AORTA_KIND_API_CALL ? HostEvent::Kind::call : HostEvent::Kind::marker,
                     arrival++};
  });
  if (saw_operator) has_operators_ = true;
}

void EventLog::add(std::uint32_t process, std::span<const aorta_frame> records) {
  thread_local std::uint16_t arrival = 0;
  log_all(host_, records, [&](const aorta_frame& record) {
    return HostEvent{.start_ns = record.start_ns,
                     .end_ns = record.end_ns,
                     .thread = short_thread_id(record.thread_id),
                     .process = process,
                     .name = record.name,
                     .shapes = record.file,
                     .number = record.line,
                     .role = static_cast<std::uint8_t>(record.kind),
                     .kind = HostEvent::Kind::frame,
                     .arrival = arrival++};
  });
}

void EventLog::add(std::uint32_t process, std::span<const aorta_wait> records) {
  log_all(waits_, records, [&](const aorta_wait& record) { return WaitEvent{record, process}; });
}

void EventLog::close() {
  waits_.close();
  gpu_.close();
  host_.close();
}

bool EventLog::has(std::uint32_t kind) const {
  return std::ranges::any_of(processes_, [&](const Process& each) { return each.counted[kind]; });
}

}  // namespace aorta
