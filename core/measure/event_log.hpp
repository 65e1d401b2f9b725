#pragma once

#include <atomic>
#include <bitset>
#include <deque>
#include <tuple>

#include "core/measure/records.hpp"
#include "core/measure/sorted_log.hpp"

namespace aorta {

// A set of AORTA_KIND_ constants.
using Kinds = std::bitset<AORTA_KIND_OTHER>;

struct GpuEvent {
  static constexpr std::int64_t unplaced = INT64_MAX;

  std::int64_t start_ns;
  std::int64_t length_ns;  // -1 if untimed
  std::uint64_t correlation;
  std::uint64_t bytes;
  std::uint32_t process;
  aorta_name name;
  std::int32_t device;
  std::uint32_t stream;
  aorta_name label;  // of a collective its group, and otherwise its operator; or 0
  bool is_copy;
  bool communicates;  // as the profiler says
  bool is_pageable;

  std::int64_t time_ns() const { return start_ns; }
  std::int64_t end_ns() const { return start_ns + length_ns; }
  bool operator<(const GpuEvent& other) const {
    if (start_ns != other.start_ns) return start_ns < other.start_ns;
    return std::tie(correlation, length_ns, device) < std::tie(other.correlation, other.length_ns, other.device);
  }
};

struct HostEvent {
  enum class Kind : std::uint8_t { frame, marker, call };

  std::int64_t start_ns;
  std::int64_t end_ns;
  std::uint64_t correlation;
  std::uint32_t thread;
  std::uint32_t process;
  aorta_name name;
  aorta_name shapes;  // of a frame, its file
  aorta_name scalars;
  aorta_name types;
  std::uint32_t number;  // an operator's sequence number, or a frame's line
  std::uint8_t role;     // of a frame, its kind
  Kind kind;
  std::uint16_t arrival;  // profilers list an outer range before an inner one

  std::int64_t time_ns() const { return start_ns; }
  bool is_call() const { return kind == Kind::call; }
  bool is_frame() const { return kind == Kind::frame; }
  aorta_name file() const { return shapes; }

  // Of two that start together the longer is outside, and a marker is outside a call.
  bool operator<(const HostEvent& other) const {
    if (start_ns != other.start_ns) return start_ns < other.start_ns;
    return std::tie(kind, other.end_ns, arrival) < std::tie(other.kind, end_ns, other.arrival);
  }
};

struct WaitEvent {
  aorta_wait wait;
  std::uint32_t process;

  std::int64_t time_ns() const { return wait.start_ns; }
  bool operator<(const WaitEvent& other) const { return wait.start_ns < other.wait.start_ns; }
};

// Every record of a read that has a time, in order of time.
class EventLog {
 public:
  struct Process {
    ProcessIdentity identity;
    Kinds counted{};        // nothing until it is known not to repeat another
    std::uint32_t same_as;  // itself, or the one that it adds to
    std::int32_t sole_device = AORTA_NO_DEVICE;
  };

  // Any thread may use these.
  std::uint32_t open_process(const ProcessIdentity& identity);
  void count_process(std::uint32_t process, Kinds kinds, std::uint32_t same_as, std::int32_t sole_device);
  void add(std::uint32_t process, std::span<const aorta_dispatch> records);
  void add(std::uint32_t process, std::span<const aorta_range> records);
  void add(std::uint32_t process, std::span<const aorta_copy> records);
  void add(std::uint32_t process, std::span<const aorta_frame> records);
  void add(std::uint32_t process, std::span<const aorta_wait> records);

  // The rest are for after this.
  void close();
  const std::vector<Process>& processes() const { return processes_; }
  const SortedLog<GpuEvent>& gpu() const { return gpu_; }
  const SortedLog<HostEvent>& host() const { return host_; }
  const SortedLog<WaitEvent>& waits() const { return waits_; }
  // False if it belongs to a file that repeats another.
  bool counts(const HostEvent& event) const {
    const auto& kinds = processes_[event.process].counted;
    return event.is_frame() ? kinds.any() : kinds[event.is_call() ? AORTA_KIND_API_CALL : AORTA_KIND_MARKER];
  }
  bool counts(const GpuEvent& event) const {
    return processes_[event.process].counted[event.is_copy ? AORTA_KIND_COPY : AORTA_KIND_KERNEL];
  }
  bool has(std::uint32_t kind) const;
  bool has_operators() const { return has_operators_; }

 private:
  std::mutex mutex_;
  std::vector<Process> processes_;
  SortedLog<GpuEvent> gpu_;
  SortedLog<HostEvent> host_;
  SortedLog<WaitEvent> waits_;
  std::atomic<bool> has_operators_{false};
};

}  // namespace aorta
