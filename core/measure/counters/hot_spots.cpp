#include "core/measure/counters/hot_spots.hpp"

namespace aorta {

void HotSpots::add(std::span<const aorta_sample> samples) {
  for (const auto& each : samples)
    counts_[{each.name, each.device, each.offset, each.instruction, each.source}] += each.count;
}

void HotSpots::merge(const HotSpots& other) {
  for (const auto& [key, count] : other.counts_) counts_[key] += count;
}

std::vector<InstructionRow> HotSpots::rows(const Filter& filter, const NameTable& names, Strings& warnings) const {
  constexpr std::size_t most_per_kernel = 100;
  using Place = std::tuple<std::uint64_t, std::string, std::string>;
  struct Kernel {
    std::string name;
    std::uint64_t samples = 0;
    std::map<Place, std::uint64_t> places;
  };
  std::map<aorta_name, Kernel> by_name;
  for (const auto& [key, count] : counts_) {
    const auto& [name, device, offset, instruction, source] = key;
    if (!filter.keeps_device(device) || !filter.keeps_name(names.text(name))) continue;
    auto& kernel = by_name[name];
    kernel.name = names.text(name);
    kernel.samples += count;
    kernel.places[{offset, names.text(instruction), source != 0 ? names.text(source) : ""}] += count;
  }
  if (filter.deciding_launches() > 0) {
    warnings.emplace_back(
        "instruction samples cover all launches of a kernel; the dispatch and skip_first filters do not narrow them");
  }
  std::vector<const Kernel*> kernels;
  for (const auto& entry : by_name) kernels.push_back(&entry.second);
  std::ranges::sort(kernels, [](const Kernel* a, const Kernel* b) {
    return std::tie(b->samples, a->name) < std::tie(a->samples, b->name);
  });
  std::vector<InstructionRow> rows;
  for (const auto* kernel : kernels) {
    std::vector<std::pair<Place, std::uint64_t>> places(kernel->places.begin(), kernel->places.end());
    std::ranges::stable_sort(places, std::greater(), &std::pair<Place, std::uint64_t>::second);
    places.resize(std::min(places.size(), most_per_kernel));
    for (const auto& [place, count] : places) {
      const auto& [offset, instruction, source] = place;
      rows.push_back({kernel->name, instruction, source, offset != 0 ? std::optional(offset) : std::nullopt, count,
                      static_cast<double>(count) / static_cast<double>(kernel->samples)});
    }
  }
  return rows;
}

}  // namespace aorta
