#include "plugins/collectors/telemetry/energy.hpp"

#include <random>

#include "core/model/series.hpp"
#include "tests/unit/catch.hpp"

namespace aorta::telemetry {
namespace {

// As measured on an H100: the counter and the power each move every 100 ms, out of step, and the counter takes 3.7 ms
// to read.
struct SimulatedTrial {
  static constexpr std::int64_t period_ns = 100 * millisecond;
  static constexpr std::int64_t read_ns = 3'700'000;
  static constexpr double idle_w = 120;
  static constexpr double busy_w = 700;

  std::int64_t duration_ns, busy_from_ns, busy_to_ns;
  std::int64_t stalls_at_ns = INT64_MAX;
  std::int64_t counter_phase_ns = 0, power_phase_ns = 0;
  double power_bias = 1;
  std::int64_t now_ns = 0, spent_ns = 0;

  double joules_at(std::int64_t ns) const {
    return idle_w * seconds(ns) + (busy_w - idle_w) * seconds(std::clamp(ns, busy_from_ns, busy_to_ns) - busy_from_ns);
  }
  std::int64_t last_tick(std::int64_t phase_ns) const { return now_ns - (now_ns + phase_ns) % period_ns; }

  void read_counter(EnergyMeter& meter) {
    const auto asked_ns = now_ns;
    const auto counter = 1e6 + joules_at(std::min(last_tick(counter_phase_ns), stalls_at_ns));
    if (asked_ns > 0) now_ns += read_ns;
    if (asked_ns < duration_ns) spent_ns += read_ns;
    meter.add(asked_ns, counter, now_ns - asked_ns);
  }
  void read_power(EnergyMeter& meter) const {
    const auto tick_ns = last_tick(power_phase_ns);
    meter.add_power(now_ns, power_bias * (tick_ns > busy_from_ns && tick_ns <= busy_to_ns ? busy_w : idle_w));
  }

  TrialEnergy measure(std::mt19937& random) {
    counter_phase_ns = static_cast<std::int64_t>(random()) % period_ns;
    power_phase_ns = static_cast<std::int64_t>(random()) % period_ns;
    power_bias = 0.8 + static_cast<double>(random() % 400) / 1000;
    EnergyMeter meter(period_ns);
    for (; now_ns < duration_ns; now_ns += 50 * millisecond + static_cast<std::int64_t>(random() % 500'000)) {
      read_power(meter);
      if (meter.is_due(now_ns)) read_counter(meter);
    }
    now_ns = duration_ns;
    read_power(meter);
    for (read_counter(meter); meter.wants_one_more(duration_ns, now_ns); read_counter(meter)) now_ns += 5 * millisecond;
    return meter.over(duration_ns, std::nullopt);
  }
};

constexpr std::int64_t one_second_ns = 1000 * millisecond;

double energy_of_busiest(const TrialEnergy& energy, std::int64_t length_ns) {
  TimeSeries series{"energy", "J"};
  for (const auto& [time_ns, joules] : energy.joules) {
    series.times_ms.push_back(1000 * seconds(time_ns));
    series.values.push_back(joules);
  }
  return peak_energy_within({series}, 1000 * seconds(length_ns)).value_or(0);
}

}  // namespace

TEST_CASE("a trial's energy is within 3%, whatever the counter's phase and the bias of the power readings") {
  std::mt19937 random(1);
  for (int attempt = 0; attempt < 300; ++attempt) {
    const auto duration_ns = 2 * one_second_ns + static_cast<std::int64_t>(random());
    // A warm server, a server that its client wakes, and a program that starts and ends.
    const auto busy_from_ns = std::array{-one_second_ns, 50 * millisecond, one_second_ns}[attempt % 3];
    SimulatedTrial trial{duration_ns, busy_from_ns, duration_ns - (attempt % 3 == 2 ? 300 * millisecond : 0)};
    const auto energy = trial.measure(random);
    REQUIRE(energy.why_not.empty());
    CHECK(std::ranges::is_sorted(energy.joules, {}, &Point::value));
    CHECK(std::abs(energy.joules.back().value / (trial.joules_at(duration_ns) - trial.joules_at(0)) - 1) < 0.03);
  }
}

TEST_CASE("a load that sets in just before the end is not blown up") {
  std::mt19937 random(3);
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const auto duration_ns = 4 * one_second_ns + static_cast<std::int64_t>(random()) % one_second_ns;
    SimulatedTrial trial{duration_ns, duration_ns - 200 * millisecond, duration_ns};
    CHECK(std::abs(trial.measure(random).joules.back().value / trial.joules_at(duration_ns) - 1) < 0.1);
  }
}

TEST_CASE("a counter that stalls gives no energy, even in the last rest, and is not read without end") {
  std::mt19937 random(4);
  for (int attempt = 0; attempt < 100; ++attempt) {
    const auto duration_ns = 2 * one_second_ns + static_cast<std::int64_t>(random()) % one_second_ns;
    SimulatedTrial late{duration_ns, 0, duration_ns, duration_ns - 500 * millisecond};
    CHECK(late.measure(random).why_not.find("stalled") != std::string::npos);
  }
  SimulatedTrial early{20 * one_second_ns, 0, 20 * one_second_ns, one_second_ns};
  CHECK(early.measure(random).joules.empty());
  CHECK(seconds(early.spent_ns) < 0.011 * seconds(early.duration_ns));
}

TEST_CASE("a counter that is dear to read gets a hundredth of the time, and a short stretch keeps its energy") {
  std::mt19937 random(2);
  for (int attempt = 0; attempt < 100; ++attempt) {
    const auto busy_from_ns = 15 * one_second_ns + static_cast<std::int64_t>(random()) % one_second_ns;
    SimulatedTrial trial{20 * one_second_ns, busy_from_ns, busy_from_ns + 3 * one_second_ns};
    const auto energy = trial.measure(random);
    CHECK(seconds(trial.spent_ns) < 0.011 * seconds(trial.duration_ns));
    CHECK(std::abs(energy_of_busiest(energy, 3 * one_second_ns) / (3 * SimulatedTrial::busy_w) - 1) < 0.03);
  }
}

}  // namespace aorta::telemetry
