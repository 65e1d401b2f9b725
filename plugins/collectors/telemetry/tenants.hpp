#pragma once

#include <map>

#include "curve.hpp"

namespace aorta::telemetry {

// Which of a GPU's processes are taken for the command's, from the surest rule to the weakest. The driver's pids may
// be those of the host while we are in a container, and `docker run` hands its work to a daemon.
enum class Claim {
  descendants,  // of the command or its service
  newcomers,    // no pid is of ours: those that appeared after the start
  everyone,     // likewise, but a service was there before the start
  nobody,       // the driver listed no process that could be ours
};

// The processes that were seen on one GPU.
class Tenants {
 public:
  explicit Tenants(std::vector<std::uint64_t> roots) : roots_(std::move(roots)) {}

  void add(std::int64_t now_ns, const std::vector<GpuProcess>& processes);

  bool any(Claim claim) const;
  // Whether one that is surely not the command's was there during the trial.
  bool any_stranger(Claim claim) const;
  // Of the claimed processes together. It never leaves 0 if the driver does not say.
  const Curve& memory(Claim claim) const { return memory_.at(claim); }

 private:
  struct Tenant {
    bool descends;
    bool was_there_before;
    int sightings = 0;  // after the start

    bool falls_under(Claim claim) const;
  };

  std::vector<std::uint64_t> roots_;
  std::map<std::uint64_t, Tenant> by_pid_;
  std::map<Claim, Curve> memory_{
      {Claim::descendants, {}}, {Claim::newcomers, {}}, {Claim::everyone, {}}, {Claim::nobody, {}}};
};

}  // namespace aorta::telemetry
