// The layouts are those of the kernel's drivers/gpu/drm/amd/include/kgd_pp_interface.h.
#include "gpu_metrics.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace aorta::telemetry {
namespace {

using RawField = std::optional<std::uint64_t>;

// The driver fills the table with ones, and leaves them in the fields that the GPU lacks.
RawField field_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset + size > bytes.size()) return std::nullopt;
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data() + offset, size);
  return value != ~0ULL >> (64 - 8 * size) ? RawField(value) : std::nullopt;
}

struct RawMetrics {
  RawField energy;
  RawField throttle_bits;
  std::array<RawField, 6> residencies;  // cycles, prochot, power, and heat of socket, regulator and memory
};

// Offsets, with 0 for a field that the revision lacks.
struct TableLayout {
  int format, content;
  std::size_t energy, throttle_bits, residencies;
};
constexpr std::array<TableLayout, 11> table_layouts{{{1, 1, 24, 0, 0},
                                                     {1, 2, 24, 0, 0},
                                                     {1, 3, 24, 112, 0},
                                                     {1, 4, 24, 0, 0},
                                                     {1, 5, 88, 0, 0},
                                                     {1, 6, 16, 0, 32},
                                                     {1, 7, 24, 0, 40},
                                                     {1, 8, 24, 0, 40},
                                                     {2, 2, 0, 120, 0},
                                                     {2, 3, 0, 120, 0},
                                                     {2, 4, 0, 120, 0}}};

RawMetrics read_table(std::string_view bytes, const TableLayout& layout) {
  RawMetrics raw;
  if (layout.energy != 0) raw.energy = field_at(bytes, layout.energy, 8);
  if (layout.throttle_bits != 0) raw.throttle_bits = field_at(bytes, layout.throttle_bits, 8);
  for (std::size_t index = 0; layout.residencies != 0 && index < raw.residencies.size(); ++index)
    raw.residencies[index] = field_at(bytes, layout.residencies + 4 * index, 4);
  return raw;
}

// Revision 1.9: a count, then packed attributes. Each opens with 64 bits that hold its type, id and number of values.
RawMetrics read_attributes(std::string_view bytes) {
  constexpr std::uint64_t energy_id = 7;
  constexpr std::uint64_t first_residency_id = 9;
  constexpr std::uint64_t last_type = 7;  // unsigned and signed, of 8, 16, 32 and 64 bits
  RawMetrics raw;
  std::size_t offset = 8;
  for (auto left = field_at(bytes, 4, 4).value_or(0); left > 0; --left) {
    const auto encoding = field_at(bytes, offset, 8);
    if (!encoding) break;
    const auto type = *encoding >> 20U & 0xFU;
    if (type > last_type) break;
    const auto id = *encoding >> 10U & 0x3FFU;
    const std::size_t size = 1U << (type / 2);
    const auto value = field_at(bytes, offset + 8, size);
    if (id == energy_id) raw.energy = value;
    if (id >= first_residency_id && id - first_residency_id < raw.residencies.size())
      raw.residencies[id - first_residency_id] = value;
    offset += 8 + size * (*encoding & 0x3FFU);
  }
  return raw;
}

RawMetrics read_revision(std::string_view bytes) {
  if (bytes.size() < 4) return {};
  if (bytes[2] == 1 && bytes[3] == 9) return read_attributes(bytes);
  const auto layout = std::ranges::find_if(
      table_layouts, [&](const auto& known) { return known.format == bytes[2] && known.content == bytes[3]; });
  return layout != table_layouts.end() ? read_table(bytes, *layout) : RawMetrics();
}

// Revision 3.0, of APUs such as Strix Halo. It has no energy, and no count of cycles, so the driver's clock stands in:
// the firmware is taken to count once a millisecond.
std::optional<Residencies> read_apu_residencies(std::string_view bytes) {
  constexpr std::size_t clock_offset = 104;
  constexpr std::size_t counters_offset =
      228;  // prochot, three power limits, and heat of the CPU, the GPU and the chip
  constexpr std::size_t counters = 7;
  const auto clock_ns = field_at(bytes, clock_offset, 8);
  if (!clock_ns || bytes.size() < counters_offset + 4 * counters) return std::nullopt;
  const auto at = [&](std::size_t index) {
    return static_cast<std::uint32_t>(field_at(bytes, counters_offset + 4 * index, 4).value_or(0));
  };
  return Residencies{
      static_cast<std::uint32_t>(*clock_ns / millisecond), {at(0)}, {at(1), at(2), at(3)}, {at(5), at(6)}};
}

}  // namespace

GpuMetrics parse_gpu_metrics(std::string_view bytes) {
  if (bytes.size() >= 4 && bytes[2] == 3 && bytes[3] == 0) return {.residencies = read_apu_residencies(bytes)};
  const auto raw = read_revision(bytes);
  GpuMetrics metrics{.throttle_bits = raw.throttle_bits};
  if (raw.energy) metrics.energy_j = static_cast<double>(*raw.energy) / (1U << 16U);
  if (raw.residencies[0]) {
    const auto at = [&](std::size_t index) { return static_cast<std::uint32_t>(raw.residencies[index].value_or(0)); };
    metrics.residencies = {at(0), {at(1)}, {at(2)}, {at(3), at(4), at(5)}};
  }
  return metrics;
}

}  // namespace aorta::telemetry
