#include "nvml.hpp"

#include <dlfcn.h>

#include <array>
#include <tuple>

#include "masks.hpp"
#include "support/format.hpp"

namespace aorta::telemetry {
namespace {

// What we use of NVML's ABI, declared here so that building needs no CUDA.
namespace nvml {

using Device = void*;
constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr int function_not_found = 13;
constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr int die_sensor = 0;
constexpr std::uint64_t not_available = ~0ULL;
constexpr std::uint64_t idle = 0x1;
constexpr std::uint64_t power_cap = 0x4;
constexpr std::uint64_t hardware_slowdown = 0x8 | 0x80;
constexpr std::uint64_t thermal_slowdown = 0x20 | 0x40;
constexpr std::uint64_t board_limit_or_reliability = 0x200 | 0x400;

struct PciInfo {
  std::array<char, 16> short_address;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> address;
};
struct Memory {
  unsigned version = sizeof(Memory) | 2U << 24U;
  std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
};
struct Temperature {
  unsigned version = sizeof(Temperature) | 1U << 24U;
  int sensor = die_sensor;
  int degrees = 0;
};
struct Utilization {
  unsigned gpu, memory;
};
struct Process {
  unsigned pid;
  std::uint64_t bytes;
  unsigned gpu_instance, compute_instance;
};
struct InstantPower {
  unsigned field = 186, scope = 0;
  std::int64_t timestamp = 0, latency = 0;
  int type = 0, status = function_not_found;
  unsigned milliwatts = 0, rest_of_union = 0;
};

template <typename... Arguments>
class Function {
 public:
  Function(void* library, const char* name, const char* older_name = nullptr) : address_(::dlsym(library, name)) {
    if (address_ == nullptr && older_name != nullptr) address_ = ::dlsym(library, older_name);
  }
  int status(Arguments... arguments) const {
    return address_ != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...) : function_not_found;
  }
  bool operator()(Arguments... arguments) const { return status(arguments...) == success; }

 private:
  void* address_;
};

struct Api {
  void* library;
  Function<> init{library, "nvmlInit_v2"};
  Function<unsigned*> count{library, "nvmlDeviceGetCount_v2"};
  Function<unsigned, Device*> handle{library, "nvmlDeviceGetHandleByIndex_v2"};
  Function<Device, char*, unsigned> name{library, "nvmlDeviceGetName"};
  Function<Device, char*, unsigned> uuid{library, "nvmlDeviceGetUUID"};
  Function<Device, PciInfo*> pci{library, "nvmlDeviceGetPciInfo_v3"};
  Function<Device, std::uint64_t*> energy{library, "nvmlDeviceGetTotalEnergyConsumption"};
  Function<Device, int, InstantPower*> fields{library, "nvmlDeviceGetFieldValues"};
  Function<Device, unsigned*> power{library, "nvmlDeviceGetPowerUsage"};
  Function<Device, Memory*> memory{library, "nvmlDeviceGetMemoryInfo_v2"};
  Function<Device, int, unsigned*> clock{library, "nvmlDeviceGetClockInfo"};
  Function<Device, Temperature*> temperature{library, "nvmlDeviceGetTemperatureV"};
  Function<Device, int, unsigned*> older_temperature{library, "nvmlDeviceGetTemperature"};
  Function<Device, Utilization*> utilization{library, "nvmlDeviceGetUtilizationRates"};
  Function<Device, std::uint64_t*> reasons{library, "nvmlDeviceGetCurrentClocksEventReasons",
                                           "nvmlDeviceGetCurrentClocksThrottleReasons"};
  Function<Device, unsigned*, Process*> processes{library, "nvmlDeviceGetComputeRunningProcesses_v3",
                                                  "nvmlDeviceGetComputeRunningProcesses_v2"};
};

Api start() {
  const Api api{::dlopen("libnvidia-ml.so.1", RTLD_NOW)};
  if (api.library == nullptr) throw sdk::Unavailable("libnvidia-ml.so.1 was not found");
  if (const auto status = api.init.status(); status != success) {
    const auto explain = reinterpret_cast<const char* (*)(int)>(::dlsym(api.library, "nvmlErrorString"));
    throw sdk::Unavailable(
        text_of("NVML did not start ({})", explain != nullptr ? explain(status) : "no reason given"));
  }
  return api;
}

// Started once and never shut down: starting can take seconds, and the worker lives across trials.
const Api& api() {
  static const Api started = start();
  return started;
}

std::string text(const Function<Device, char*, unsigned>& function, Device device) {
  std::array<char, 96> buffer{};
  return function(device, buffer.data(), buffer.size()) ? buffer.data() : "";
}

}  // namespace nvml

class NvidiaGpu final : public Gpu {
 public:
  NvidiaGpu(Identity identity, nvml::Device device) : Gpu(std::move(identity)), device_(device) {}

  Reading read() override {
    Reading reading{.power_w = divided(milliwatts(), 1000),
                    .clock_mhz = clock(nvml::sm_clock),
                    .memory_clock_mhz = clock(nvml::memory_clock),
                    .temperature_c = temperature()};
    if (nvml::Memory memory; api_.memory(device_, &memory))
      reading.memory_mib = static_cast<double>(memory.used) / bytes_per_mib;
    if (nvml::Utilization percent{}; api_.utilization(device_, &percent)) reading.busy = percent.gpu / 100.0;
    if (std::uint64_t reasons = 0; api_.reasons(device_, &reasons)) {
      const auto share = [&](std::uint64_t bits) { return (reasons & bits) != 0 ? 1.0 : 0.0; };
      const auto heat = share(nvml::thermal_slowdown);
      // Heat sets the general bit for a hardware slowdown too.
      reading.throttling = {share(nvml::power_cap), heat, heat > 0 ? 0 : share(nvml::hardware_slowdown),
                            share(nvml::board_limit_or_reliability)};
      if (share(nvml::idle) > 0) reading.busy = 0;
    }
    return reading;
  }

  Figure energy_j() const override {
    std::uint64_t millijoules = 0;
    return api_.energy(device_, &millijoules) ? Figure(static_cast<double>(millijoules) / 1000) : std::nullopt;
  }

  std::vector<GpuProcess> processes() const override {
    unsigned count = 16;
    std::vector<nvml::Process> listed(count);
    auto status = api_.processes.status(device_, &count, listed.data());
    if (status == nvml::insufficient_size) {
      count *= 2;  // more may start in between
      listed.resize(count);
      status = api_.processes.status(device_, &count, listed.data());
    }
    std::vector<GpuProcess> found;
    for (const auto& process : first_of(listed, status == nvml::success ? count : 0)) {
      const auto bytes = process.bytes != nvml::not_available ? Figure(process.bytes) : std::nullopt;
      found.push_back({process.pid, divided(bytes, bytes_per_mib)});
    }
    return found;
  }
  bool hides_processes() const override { return true; }

 private:
  Figure milliwatts() const {
    // The plain query averages over a second on most GPUs.
    if (nvml::InstantPower now; api_.fields(device_, 1, &now) && now.status == nvml::success) return now.milliwatts;
    unsigned average = 0;
    return api_.power(device_, &average) ? Figure(average) : std::nullopt;
  }
  Figure clock(int which) const {
    unsigned mhz = 0;
    return api_.clock(device_, which, &mhz) ? Figure(mhz) : std::nullopt;
  }
  Figure temperature() const {
    if (nvml::Temperature die; api_.temperature(device_, &die)) return die.degrees;
    unsigned degrees = 0;
    return api_.older_temperature(device_, nvml::die_sensor, &degrees) ? Figure(degrees) : std::nullopt;
  }

  const nvml::Api& api_ = nvml::api();
  nvml::Device device_;
};

struct NvidiaCard {
  std::tuple<unsigned, unsigned, unsigned> pci_address;
  std::int32_t index;
  nvml::Device device;
  std::string name;
  std::string uuid;
};

std::vector<NvidiaCard> cards_in_pci_order() {
  const auto& api = nvml::api();
  std::vector<NvidiaCard> cards;
  unsigned count = 0;
  if (!api.count(&count)) return cards;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device device = nullptr;
    if (!api.handle(index, &device)) continue;  // a cgroup withholds it, from CUDA too
    nvml::PciInfo pci{};
    api.pci(device, &pci);
    cards.push_back({{pci.domain, pci.bus, pci.device},
                     static_cast<std::int32_t>(index),
                     device,
                     nvml::text(api.name, device),
                     nvml::text(api.uuid, device)});
  }
  std::ranges::stable_sort(cards, {}, &NvidiaCard::pci_address);
  return cards;
}

// All of them where the mask cannot be resolved without CUDA. The processes on each then decide.
Selection visible_to_cuda(const sdk::Call& call, const std::vector<NvidiaCard>& cards) {
  const auto mask = call.variable("CUDA_VISIBLE_DEVICES");
  Strings uuids;
  for (const auto& card : cards) uuids.push_back(card.uuid);
  // CUDA counts the fastest first, and equals by PCI address.
  const bool in_pci_order = call.variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
                            std::ranges::all_of(cards, [&](const auto& card) { return card.name == cards[0].name; });
  const bool unresolved = std::ranges::any_of(split(mask.value_or(""), ", "), [&](const std::string& entry) {
    return entry.starts_with("MIG-") || (is_digit(entry[0]) && !in_pci_order);
  });
  return apply_mask(unresolved ? std::nullopt : mask, select_all(cards.size()), uuids);
}

}  // namespace

Gpus nvidia_gpus(const sdk::Call& call) {
  const auto cards = cards_in_pci_order();
  const auto visible = visible_to_cuda(call, cards);
  Gpus gpus;
  for (const auto& card : cards) {
    const Gpu::Identity identity{card.index, card.name, 100 * millisecond, contains(visible, gpus.size())};
    gpus.push_back(std::make_unique<NvidiaGpu>(identity, card.device));
  }
  return gpus;
}

}  // namespace aorta::telemetry
