#include <aorta/plugin.hpp>
#include <thread>

#include "amdgpu.hpp"
#include "findings.hpp"
#include "nvml.hpp"
#include "support/format.hpp"
#include "support/text.hpp"

namespace aorta::telemetry {
namespace {

Gpus find_gpus(const sdk::Call& call) {
  Gpus gpus;
  std::string no_nvidia = "NVML lists none";
  try {
    gpus = nvidia_gpus(call);
  } catch (const sdk::Unavailable& error) {
    no_nvidia = error.what();
  }
  std::int32_t next_number = 0;
  for (const auto& gpu : gpus) next_number = std::max(next_number, gpu->identity().number + 1);
  std::ranges::move(amd_gpus(call, next_number), std::back_inserter(gpus));
  if (gpus.empty()) {
    throw sdk::Unavailable(
        text_of("there is no GPU to read: {}, and {}/class/kfd lists no AMD GPU. Install the GPU's driver, or start "
                "the container with --gpus all (NVIDIA) or --device /dev/kfd --device /dev/dri (AMD).",
                no_nvidia, call.text("sysfs")));
  }
  return gpus;
}

void configure(const sdk::Call& call, const sdk::Setup& /*setup*/) {
  const auto interval = call.integer("interval_ms");
  if (interval < 10 || interval > 10'000) throw sdk::Invalid("interval_ms must be from 10 to 10000");
}

std::string probe(const sdk::Call& call, const std::vector<std::string>& /*argv*/) {
  Strings names;
  const auto gpus = find_gpus(call);
  for (const auto& gpu : gpus) append_unique(names, gpu->identity().name);
  return text_of("{}: {}", count_of(gpus.size(), "GPU"), join(names, ", "));
}

void see_one_more_update(const sdk::Sampling& sampling, std::vector<Watch>& watches, std::int64_t duration_ns) {
  const auto wants_one = [&](const Watch& watch) {
    return watch.energy.wants_one_more(duration_ns, sampling.now_ns());
  };
  while (std::ranges::any_of(watches, wants_one)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    for (auto& watch : watches) {
      if (wants_one(watch)) watch.read_counter(sampling);
    }
  }
}

void sample(const sdk::Call& call, const sdk::Sampling& sampling) {
  std::vector<Watch> watches;
  for (auto& gpu : find_gpus(call)) {
    if (gpu->identity().visible) watches.emplace_back(std::move(gpu), sampling.roots());
  }
  const auto interval_ns = call.integer("interval_ms") * millisecond;
  do {
    const auto touched = std::ranges::count_if(watches, &Watch::is_touched);
    for (auto& watch : watches) watch.poll(sampling, false, std::max<std::int64_t>(1, touched));
  } while (sampling.wait(interval_ns));
  const auto duration_ns = sampling.now_ns();
  for (auto& watch : watches) watch.poll(sampling, true);
  see_one_more_update(sampling, watches, duration_ns);
  report_findings(call, sampling, watches, duration_ns);
}

sdk::Plugin describe() {
  return {.name = "telemetry",
          .version = AORTA_VERSION,
          .summary = "Energy, power, memory, clocks and throttling of NVIDIA and AMD GPUs",
          .options = {{"devices", AORTA_OPTION_TEXT, "The GPUs that the command used, or all that it can see", "used",
                       "used,visible"},
                      {"interval_ms", AORTA_OPTION_INTEGER, "The time between readings", "50"},
                      {"sysfs", AORTA_OPTION_TEXT, "Where sysfs is mounted, for AMD GPUs", "/sys"}},
          .collector = {.configure = configure, .probe = probe, .sample = sample}};
}

}  // namespace
}  // namespace aorta::telemetry

AORTA_DEFINE_PLUGIN(aorta::telemetry::describe)
