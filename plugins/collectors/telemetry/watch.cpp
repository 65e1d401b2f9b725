#include "watch.hpp"

namespace aorta::telemetry {
namespace {

bool has_unlisted_memory(const Reading& reading, const std::vector<GpuProcess>& processes) {
  constexpr double context_mib = 400;  // a bare CUDA context takes 500 on an H100
  auto rest = reading.memory_mib.value_or(0);
  for (const auto& process : processes) rest -= process.memory_mib.value_or(rest);
  return rest >= context_mib;
}

}  // namespace

Watch::Watch(std::unique_ptr<Gpu> watched, std::vector<std::uint64_t> roots)
    : gpu(std::move(watched)), tenants(std::move(roots)), energy(gpu->identity().counter_period_ns) {}

void Watch::poll(const sdk::Sampling& sampling, bool is_last, std::int64_t sharers) {
  const auto now_ns = sampling.now_ns();
  const auto elapsed = seconds(now_ns - std::exchange(last_poll_ns, now_ns));
  const auto processes = gpu->processes();
  tenants.add(now_ns, processes);

  const auto reading = gpu->read();
  power.add(now_ns, reading.power_w);
  energy.add_power(now_ns, reading.power_w);
  memory.add(now_ns, reading.memory_mib);
  clock.add(now_ns, reading.clock_mhz);
  mean_power_w.add(reading.power_w, elapsed);
  peak_temperature_c = larger(peak_temperature_c, reading.temperature_c);

  const bool hidden = gpu->hides_processes() && has_unlisted_memory(reading, processes);
  if (now_ns == 0) hidden_memory_at_start = hidden;
  hidden_memory.add(hidden ? 1 : 0, elapsed);

  const auto busy = elapsed * reading.busy.value_or(1);
  clock_mhz.add(reading.clock_mhz, busy);
  memory_clock_mhz.add(reading.memory_clock_mhz, busy);
  if (const auto& by = reading.throttling) {
    reports_throttling = true;
    throttled.add(std::max({by->power, by->heat, by->hardware, by->policy}), busy);
    throttled_by_power.add(by->power, busy);
    throttled_by_heat.add(by->heat, busy);
    throttled_by_hardware.add(by->hardware, busy);
    throttled_by_policy.add(by->policy, busy);
  }

  // The counter is dear to read, so a GPU that nothing has touched is spared.
  if (now_ns == 0 || is_last || (is_touched() && energy.is_due(now_ns))) read_counter(sampling, sharers);
}

void Watch::read_counter(const sdk::Sampling& sampling, std::int64_t sharers) {
  constexpr auto dearest_ns = 20 * millisecond;  // a reading that took longer was kept waiting
  const auto asked_ns = sampling.now_ns();
  const auto joules = gpu->energy_j();
  energy.add(asked_ns, joules, sharers * std::min(sampling.now_ns() - asked_ns, dearest_ns));
}

bool Watch::memory_grew() const { return memory.peak() && *memory.peak() - memory.points()[0].value >= 64; }

bool Watch::has_hidden_tenant() const { return hidden_memory_at_start && hidden_memory.value() > 0.5; }

}  // namespace aorta::telemetry
