#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/measure/names.hpp"

namespace aorta {

// Watches for a launch that encloses later ones on its stream. A stream runs them in order, so its end is wrong.
class OverlongWatch {
 public:
  void add(const aorta_dispatch& record) {
    if ((record.flags & (AORTA_DISPATCH_UNTIMED | AORTA_DISPATCH_UNPLACED)) != 0) return;
    if (record.stream_id == 0 && (record.flags & AORTA_DISPATCH_HAS_STREAM) == 0) return;
    auto& stream = streams_[(record.stream_id * 7 + static_cast<std::uint32_t>(record.device)) % streams_.size()];
    const Span span{record.start_ns, record.end_ns, record.correlation_id, record.name};
    if (stream.id != record.stream_id || stream.device != record.device)
      stream = {record.stream_id, record.device, span};
    if (span.start_ns < stream.latest.end_ns) check_overlap(stream.latest, span);
    if (span.end_ns > stream.latest.end_ns) stream.latest = span;
  }

  void merge(const OverlongWatch& other);
  std::optional<std::string> warning(const NameTable& names) const;

 private:
  struct Span {
    std::int64_t start_ns = 0;
    std::int64_t end_ns = 0;
    std::uint64_t correlation = 0;
    aorta_name name = 0;

    std::int64_t length_ns() const { return end_ns - start_ns; }
  };

  struct Stream {
    std::uint64_t id = 0;
    std::int32_t device = INT32_MIN;
    Span latest{};  // to end
  };

  void check_overlap(const Span& one, const Span& other);

  std::array<Stream, 31> streams_{};
  Span longest_;
};

}  // namespace aorta
