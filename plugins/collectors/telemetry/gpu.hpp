#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace aorta::telemetry {

// Nothing where the GPU or its driver does not give the figure.
using Figure = std::optional<double>;

constexpr std::int64_t millisecond = 1'000'000;
constexpr double bytes_per_mib = 1U << 20U;

inline double seconds(std::int64_t ns) { return static_cast<double>(ns) / 1e9; }
inline Figure divided(Figure figure, double divisor) { return figure ? Figure(*figure / divisor) : std::nullopt; }

// For each cause, the share of the time since the last reading in which it held the clock down.
struct Throttling {
  double power = 0;
  double heat = 0;
  double hardware = 0;
  double policy = 0;  // the board's operating limit, or the voltage that the chip can bear for long
};

struct Reading {
  Figure power_w;
  Figure memory_mib;  // of all processes
  Figure clock_mhz;
  Figure memory_clock_mhz;
  Figure temperature_c;
  Figure busy;  // 0 to 1
  std::optional<Throttling> throttling;
};

struct GpuProcess {
  std::uint64_t pid;  // perhaps of another namespace than ours
  Figure memory_mib;
};

// One physical GPU, however it is partitioned.
class Gpu {
 public:
  struct Identity {
    std::int32_t number;
    std::string name;
    std::int64_t counter_period_ns;  // between updates of the energy counter
    bool visible = true;             // to the command, by its masks
    // The number of the GPU whose energy and power include this one's.
    std::optional<std::int32_t> metered_by{};
  };

  explicit Gpu(Identity identity) : identity_(std::move(identity)) {}
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  const Identity& identity() const { return identity_; }
  virtual Reading read() = 0;
  // Apart from the rest because it takes NVML milliseconds.
  virtual Figure energy_j() const = 0;
  virtual std::vector<GpuProcess> processes() const = 0;
  // Whether that list may lack the processes of other containers.
  virtual bool hides_processes() const = 0;

 private:
  Identity identity_;
};

using Gpus = std::vector<std::unique_ptr<Gpu>>;

}  // namespace aorta::telemetry
