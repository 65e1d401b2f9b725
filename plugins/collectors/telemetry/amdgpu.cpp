#include "amdgpu.hpp"

#include "gpu_metrics.hpp"
#include "masks.hpp"
#include "schemas/gpu/amd_gpus.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::telemetry {
namespace {

Figure number_in(const std::string& path) { return parse_number(trim(try_read_file(path, 64).value_or(""))); }

GpuMetrics gpu_metrics_in(const std::string& folder) {
  return parse_gpu_metrics(try_read_file(folder + "/gpu_metrics", 4096).value_or(""));
}

// The groups of SMU_THROTTLER_*_BIT in amdgpu_smu.h: power, current, then temperature.
Throttling throttling_of(std::uint64_t bits, Figure temperature_c) {
  constexpr std::uint64_t hotspot = 1ULL << 36U;
  if (temperature_c < 90.0) bits &= ~hotspot;  // RDNA 3 sets it even when cold
  const auto share = [&](std::uint64_t group) { return (bits & group) != 0 ? 1.0 : 0.0; };
  return {.power = share(0xFFFF'FFFFULL), .heat = share(0xFFFFULL << 32U)};
}

std::optional<Throttling> throttling_between(const Residencies& before, const Residencies& after) {
  const double cycles = after.cycles - before.cycles;
  if (cycles == 0) return std::nullopt;
  const auto share = [&](Residencies::Limits Residencies::*kind) {
    std::uint32_t most = 0;
    for (std::size_t at = 0; at < (after.*kind).size(); ++at)
      most = std::max(most, (after.*kind)[at] - (before.*kind)[at]);
    return std::min(1.0, most / cycles);
  };
  return Throttling{share(&Residencies::power), share(&Residencies::heat), share(&Residencies::prochot)};
}

struct AmdCard {
  std::string folder;  // of its PCI device
  std::string architecture;
  std::vector<std::int64_t> node_ids;  // one for each partition
  bool visible = false;
};

class SysfsGpu final : public Gpu {
 public:
  SysfsGpu(Identity identity, AmdCard card, std::string process_folder)
      : Gpu(std::move(identity)), card_(std::move(card)), process_folder_(std::move(process_folder)) {
    const auto monitors = list_folder(card_.folder + "/hwmon");
    if (!monitors.empty()) hwmon_ = text_of("{}/hwmon/{}/", card_.folder, monitors[0]);
  }

  Reading read() override {
    Reading reading{.power_w = divided(sensor({"power1_input", "power1_average"}), 1e6),
                    .memory_mib = divided(number_in(card_.folder + "/mem_info_vram_used"), bytes_per_mib),
                    .clock_mhz = divided(sensor({"freq1_input"}), 1e6),
                    .memory_clock_mhz = divided(sensor({"freq2_input"}), 1e6),
                    .temperature_c = divided(sensor({"temp2_input", "temp1_input"}), 1000),  // junction, else edge
                    .busy = divided(number_in(card_.folder + "/gpu_busy_percent"), 100)};
    if (identity().metered_by) reading.power_w.reset();
    const auto metrics = gpu_metrics_in(card_.folder);
    if (metrics.throttle_bits) reading.throttling = throttling_of(*metrics.throttle_bits, reading.temperature_c);
    if (metrics.residencies && residencies_)
      reading.throttling = throttling_between(*residencies_, *metrics.residencies);
    residencies_ = metrics.residencies;
    return reading;
  }

  Figure energy_j() const override { return gpu_metrics_in(card_.folder).energy_j; }

  std::vector<GpuProcess> processes() const override {
    std::vector<GpuProcess> found;
    for (const auto& name : list_folder(process_folder_)) {
      const auto pid = parse_integer(name);
      const auto folder = path_join(process_folder_, name);
      if (!pid || !has_queue_here(folder)) continue;
      Figure bytes;
      for (const auto id : card_.node_ids) {
        if (const auto part = number_in(text_of("{}/vram_{}", folder, id))) bytes = bytes.value_or(0) + *part;
      }
      found.push_back({static_cast<std::uint64_t>(*pid), divided(bytes, bytes_per_mib)});
    }
    return found;
  }
  bool hides_processes() const override { return false; }

 private:
  // The first of these files that can be read.
  Figure sensor(std::initializer_list<const char*> names) const {
    if (hwmon_.empty()) return std::nullopt;
    for (const auto* name : names) {
      if (const auto value = number_in(hwmon_ + name)) return value;
    }
    return std::nullopt;
  }

  // A process has a vram file for every GPU, used or not.
  bool has_queue_here(const std::string& process) const {
    return std::ranges::any_of(list_folder(process + "/queues"), [&](const std::string& queue) {
      const auto id = number_in(text_of("{}/queues/{}/gpuid", process, queue));
      return id && contains(card_.node_ids, static_cast<std::int64_t>(*id));
    });
  }

  AmdCard card_;
  std::string process_folder_;
  std::string hwmon_;
  std::optional<Residencies> residencies_;
};

Selection visible_to_hip(const sdk::Call& call, const std::vector<AmdNode>& nodes) {
  Strings uuids;
  for (const auto& node : nodes) uuids.push_back(text_of("GPU-{:016x}", node.unique_id));
  auto visible = apply_mask(call.variable("ROCR_VISIBLE_DEVICES"), select_all(nodes.size()), uuids);
  for (const auto* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (const auto mask = call.variable(name); mask && !mask->empty()) return apply_mask(mask, visible, uuids);
  }
  return visible;
}

std::optional<std::string> pci_folder(const std::string& sysfs, const AmdNode& node) {
  // A partition has its number in place of the PCI function.
  for (const auto function : {node.pci_location & 7U, 0U}) {
    auto folder = text_of("{}/bus/pci/devices/{:04x}:{:02x}:{:02x}.{}", sysfs, node.pci_domain, node.pci_location >> 8U,
                          node.pci_location >> 3U & 31U, function);
    if (path_exists(folder + "/mem_info_vram_used") || path_exists(folder + "/gpu_metrics")) return folder;
  }
  return std::nullopt;
}

std::vector<AmdCard> amd_cards(const sdk::Call& call, const std::string& sysfs) {
  const auto nodes = list_amd_nodes(sysfs + "/class/kfd/kfd/topology/nodes");
  const auto visible = visible_to_hip(call, nodes);
  std::vector<AmdCard> cards;
  for (std::size_t position = 0; position < nodes.size(); ++position) {
    const auto folder = pci_folder(sysfs, nodes[position]);
    if (!folder) continue;
    auto card = std::ranges::find(cards, *folder, &AmdCard::folder);
    if (card == cards.end()) card = cards.insert(card, {*folder, nodes[position].gpu.architecture, {}});
    card->node_ids.push_back(nodes[position].id);
    card->visible = card->visible || contains(visible, position);
  }
  return cards;
}

}  // namespace

Gpus amd_gpus(const sdk::Call& call, std::int32_t first_number) {
  const auto sysfs = call.text("sysfs");
  Gpus gpus;
  auto number = first_number;
  for (const auto& card : amd_cards(call, sysfs)) {
    Gpu::Identity identity{number, "AMD " + card.architecture, millisecond, card.visible};
    // The second die of an MI250 reads 0, and the first counts for both.
    if (card.architecture == "gfx90a" && gpu_metrics_in(card.folder).energy_j == 0.0) identity.metered_by = number - 1;
    gpus.push_back(std::make_unique<SysfsGpu>(identity, card, sysfs + "/class/kfd/kfd/proc"));
    ++number;
  }
  return gpus;
}

}  // namespace aorta::telemetry
