#include "findings.hpp"

#include <cmath>

#include "support/format.hpp"

namespace aorta::telemetry {
namespace {

using UsedGpus = std::vector<const Watch*>;

Claim surest_claim(const std::vector<Watch>& watches, bool has_service) {
  for (const auto claim : {Claim::descendants, has_service ? Claim::everyone : Claim::newcomers}) {
    if (std::ranges::any_of(watches, [&](const Watch& watch) { return watch.tenants.any(claim); })) return claim;
  }
  return Claim::nobody;
}

bool was_used(const Watch& watch, Claim claim, bool has_service) {
  if (claim != Claim::nobody) return watch.tenants.any(claim);
  // Some drivers hide every process from a container.
  if (watch.tenants.any(Claim::everyone)) return false;
  return watch.memory_grew() || (has_service && watch.clock_mhz.weight() > 0);
}

void push_series(const sdk::Sampling& sampling, const Watch& watch, const char* name, const char* unit,
                 const std::vector<Point>& points) {
  for (const auto& [time_ns, value] : points) sampling.point(name, unit, watch.gpu->identity().number, time_ns, value);
}

void push_metric(const sdk::Sampling& sampling, const char* name, Figure value, const char* unit, uint32_t better) {
  // Rounded, so that the mean of a constant clock is the same in each trial.
  if (value) sampling.metric(name, std::round(*value * 1000) / 1000, unit, better);
}

// A total that lacks one of the GPUs would look like a saving, so then there is none.
void report_energy(const sdk::Sampling& sampling, const UsedGpus& used, std::int64_t duration_ns) {
  std::vector<std::pair<const Watch*, TrialEnergy>> metered;
  Figure joules = 0;
  Figure watts = 0;
  for (const auto* watch : used) {
    const auto& gpu = watch->gpu->identity();
    const auto is_its_meter = [&](const Watch* other) { return other->gpu->identity().number == gpu.metered_by; };
    if (std::ranges::any_of(used, is_its_meter)) continue;
    auto power = watch->mean_power_w.value();
    auto energy = gpu.metered_by ? TrialEnergy{.why_not = "is the second die of a card, and only the first has a meter"}
                                 : watch->energy.over(duration_ns, power);
    if (energy.joules.empty()) {
      sampling.remark(text_of("There is no energy figure: GPU {} {}.", gpu.number, energy.why_not));
      joules.reset();
    } else {
      power = energy.joules.back().value / seconds(duration_ns);
      if (joules) *joules += energy.joules.back().value;
    }
    watts = watts && power ? Figure(*watts + *power) : std::nullopt;
    metered.emplace_back(watch, std::move(energy));
  }
  push_metric(sampling, "energy_j", joules, "J", AORTA_BETTER_LOWER);
  push_metric(sampling, "mean_power_w", watts, "W", AORTA_BETTER_LOWER);
  for (const auto& [watch, energy] : metered) {
    if (joules) push_series(sampling, *watch, "energy", "J", energy.joules);
    push_series(sampling, *watch, "power", "W", watch->power.points());
  }
}

void report_memory(const sdk::Sampling& sampling, const UsedGpus& used, Claim claim) {
  Figure peak;
  for (const auto* watch : used) {
    const auto& own = watch->tenants.memory(claim);
    const auto& memory = own.peak() > 0.0 ? own : watch->memory;
    push_series(sampling, *watch, "memory", "MiB", memory.points());
    peak = larger(peak, memory.peak());
  }
  push_metric(sampling, "peak_gpu_memory_mib", peak, "MiB", AORTA_BETTER_LOWER);
}

void report_clocks(const sdk::Sampling& sampling, const UsedGpus& used) {
  WeightedMean clock;
  WeightedMean memory_clock;
  Figure temperature;
  Figure throttled;
  for (const auto* watch : used) {
    push_series(sampling, *watch, "clock", "MHz", watch->clock.points());
    clock.add(watch->clock_mhz.value(), watch->clock_mhz.weight());
    memory_clock.add(watch->memory_clock_mhz.value(), watch->memory_clock_mhz.weight());
    temperature = larger(temperature, watch->peak_temperature_c);
    if (watch->reports_throttling) throttled = larger(throttled, 100 * watch->throttled.value().value_or(0));
  }
  push_metric(sampling, "gpu_clock_mhz", clock.value(), "MHz", AORTA_BETTER_HIGHER);
  push_metric(sampling, "gpu_memory_clock_mhz", memory_clock.value(), "MHz", AORTA_BETTER_HIGHER);
  push_metric(sampling, "peak_temperature_c", temperature, "°C", AORTA_BETTER_LOWER);
  push_metric(sampling, "throttled_percent", throttled, "%", AORTA_BETTER_LOWER);
}

void raise_cautions(const sdk::Call& call, const Watch& watch, Claim claim) {
  const auto number = watch.gpu->identity().number;
  const auto check = [&](const WeightedMean& share, const char* cause) {
    // A cap often bites for a reading or two as the load sets in.
    if (share.value() < 0.05 || share.sum() < 0.25) return;
    call.warn(text_of("GPU {} was throttled by {} for {:.0f}% of its busy time", number, cause, 100 * *share.value()));
  };
  check(watch.throttled_by_power, "its power cap");
  check(watch.throttled_by_heat, "heat");
  check(watch.throttled_by_hardware, "a hardware slowdown signal");
  check(watch.throttled_by_policy, "its board's limit or its reliability policy");
  // Unless the command's own processes are listed, the hidden one may be among them.
  if (watch.tenants.any_stranger(claim) || (watch.tenants.any(claim) && watch.has_hidden_tenant()))
    call.warn(text_of("another process was on GPU {}, so times and energy may include its work", number));
}

}  // namespace

void report_findings(const sdk::Call& call, const sdk::Sampling& sampling, const std::vector<Watch>& watches,
                     std::int64_t duration_ns) {
  const bool has_service = sampling.roots().size() > 1;
  const bool all_visible = call.text("devices") == "visible";
  const auto claim = surest_claim(watches, has_service);
  UsedGpus used;
  for (const auto& watch : watches) {
    if (all_visible || was_used(watch, claim, has_service)) used.push_back(&watch);
  }
  if (used.empty()) {
    sampling.remark(watches.empty() ? "There are no GPU figures: the *_VISIBLE_DEVICES variables hide every GPU."
                                    : "There are no GPU figures: the command was not seen on a GPU. If another "
                                      "process does its work, set the option devices to visible.");
    return;
  }
  if (claim != Claim::descendants && !all_visible) {
    sampling.remark(
        "The driver lists none of the command's pids, as in a container, so the figures are for the visible GPUs "
        "that came into use. Another process there may go unnoticed.");
  }
  report_energy(sampling, used, duration_ns);
  report_memory(sampling, used, claim);
  report_clocks(sampling, used);
  for (const auto* watch : used) raise_cautions(call, *watch, claim);
}

}  // namespace aorta::telemetry
