#include "translator.hpp"

#include <utility>

namespace aorta::cupti {
namespace {

const char* direction_of(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return "peer to peer";
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN: return "unknown direction";
    default: return "device to device";
  }
}

template <typename Record>
const Record& record_as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// PyTorch numbers each call, as in "aten::mm, seq = 3, op_id = 7", which would make every name a new one.
std::string_view without_call_numbers(std::string_view name) {
  for (const char* suffix : {", seq = ", ", op_id = "}) name = name.substr(0, name.find(suffix));
  return name;
}

}  // namespace

Trace::Trace(std::string_view words)
    : kernels(holds(words, "kernel")),
      copies(holds(words, "memory_copy") || holds(words, "operators")),
      api_calls(holds(words, "api")),
      markers(holds(words, "marker")),
      operators(holds(words, "operators")) {}

Translator::Translator(const CuptiLibrary& library, Writer& writer, const Trace& trace)
    : writer_(writer),
      trace_(trace),
      next_record_(AORTA_CUPTI(library, cuptiActivityGetNextRecord)),
      count_dropped_(AORTA_CUPTI(library, cuptiActivityGetNumDroppedRecords)),
      callback_name_(AORTA_CUPTI(library, cuptiGetCallbackName)) {}

void Translator::translate(std::uint8_t* buffer, std::size_t size) {
  CUpti_Activity* record = nullptr;
  while (size > 0 && next_record_(buffer, size, &record) == CUPTI_SUCCESS) add(*record);
  std::size_t dropped = 0;
  if (count_dropped_(nullptr, 0, &dropped) == CUPTI_SUCCESS) loss_.dropped += dropped;
  if (loss_.dropped + loss_.unfinished > 0) writer_.add(EntryType::loss, std::exchange(loss_, {}));
  writer_.flush();
}

void Translator::add(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return add_kernel(record_as<CUpti_ActivityKernel9>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: return add_copy(record_as<CUpti_ActivityMemcpy5>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return add_copy(record_as<CUpti_ActivityMemcpyPtoP4>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET: return add_copy(record_as<CUpti_ActivityMemset4>(record));
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: return add_api_call(record_as<CUpti_ActivityAPI>(record));
    case CUPTI_ACTIVITY_KIND_MARKER: return add_marker(record_as<CUpti_ActivityMarker2>(record));
    case CUPTI_ACTIVITY_KIND_DEVICE: {
      // Later versions of the record only add to its end, and CUDA 12.0 and 12.1 know none of them.
      const auto& device = record_as<CUpti_ActivityDevice4>(record);
      ++device_records_;
      writer_.add(EntryType::card, CardEntry{device.id, std::to_array(device.uuid.bytes)});
      return writer_.add(EntryType::device,
                         DeviceEntry{device.id, device.computeCapabilityMajor, device.computeCapabilityMinor,
                                     device.numMultiprocessors},
                         device.name != nullptr ? device.name : "");
    }
    default: return;
  }
}

void Translator::add_kernel(const CUpti_ActivityKernel9& kernel) {
  if (kernel.start == 0 || kernel.end < kernel.start) {
    ++loss_.unfinished;
    return;
  }
  const auto size = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  writer_.add(
      EntryType::kernel,
      KernelEntry{kernel.start, kernel.end, writer_.name(kernel.name != nullptr ? kernel.name : "unnamed kernel", true),
                  kernel.deviceId, kernel.streamId, kernel.correlationId, size(kernel.gridX), size(kernel.gridY),
                  size(kernel.gridZ), size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ)});
}

template <typename Copy>
void Translator::add_copy(const Copy& copy) {
  if (copy.start == 0 || copy.end < copy.start) {
    ++loss_.unfinished;
    return;
  }
  struct {
    CopyEntry copy;
    CopyMemory memory;
  } entry{{copy.start, copy.end, copy.bytes, 0, copy.deviceId, copy.streamId, copy.correlationId}, {}};
  if constexpr (std::is_same_v<Copy, CUpti_ActivityMemset4>) {
    entry.copy.name = writer_.name("fill", false);
  } else {
    const auto is = [&](std::uint8_t kind) { return copy.srcKind == kind || copy.dstKind == kind ? 1U : 0U; };
    entry.copy.name = writer_.name(direction_of(copy.copyKind), false);
    entry.memory = {is(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE), is(CUPTI_ACTIVITY_MEMORY_KIND_PINNED)};
  }
  writer_.add(EntryType::copy, entry);
}

void Translator::add_api_call(const CUpti_ActivityAPI& call) {
  const char* raw = nullptr;
  callback_name_(call.kind == CUPTI_ACTIVITY_KIND_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
                 call.cbid, &raw);
  if (raw == nullptr || call.start == 0 || call.end < call.start) return;
  const bool shapes_the_timeline =
      holds(raw, "Launch") || holds(raw, "Memcpy") || holds(raw, "Memset") || holds(raw, "Synchronize");
  if (!trace_.api_calls && !shapes_the_timeline) return;
  // "cudaLaunchKernel_v7000" is what programs call as cudaLaunchKernel.
  std::string_view name = raw;
  const auto version = name.rfind("_v");
  if (version != std::string_view::npos && name.find_first_not_of("0123456789", version + 2) == std::string_view::npos)
    name = name.substr(0, version);
  writer_.add(EntryType::api_call,
              RangeEntry{call.start, call.end, writer_.name(name, false), call.threadId, call.correlationId, 0});
}

void Translator::add_marker(const CUpti_ActivityMarker2& marker) {
  constexpr std::size_t most_open_markers = 100'000;
  const bool is_start = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
  const bool is_end = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) != 0;
  RangeEntry range{marker.timestamp, marker.timestamp, 0, marker.objectId.pt.threadId, 0, 0};
  if (!is_end) {
    const std::string_view name = marker.name != nullptr ? marker.name : "unnamed range";
    range.name = writer_.name(trace_.operators ? without_call_numbers(name) : name, false);
  }
  if (is_start || is_end) {
    // The two halves can be in different buffers, which arrive in either order.
    const auto other = open_markers_.extract(marker.id);
    if (other.empty() && open_markers_.size() < most_open_markers) {
      open_markers_[marker.id] = range;
    } else if (other.empty()) {
      ++loss_.dropped;
    }
    if (other.empty()) return;
    if (is_end) range = other.mapped();
    range.end_ns = is_end ? marker.timestamp : other.mapped().end_ns;
  }
  writer_.add(EntryType::marker, range);
}

}  // namespace aorta::cupti
