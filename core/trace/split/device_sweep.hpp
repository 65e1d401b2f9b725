#pragma once

#include <map>

#include "core/trace/steps/step_finder.hpp"

namespace aorta {

// Divides one device's time among the causes, over the whole recording and over its steady steps.
class DeviceSweep {
 public:
  struct Sum {
    std::int64_t calls = 0;
    std::int64_t total_ns = 0;
    std::int64_t exposed_ns = 0;
    std::uint64_t bytes = 0;
  };

  struct Source {
    Cause cause = Cause::idle;
    aorta_name name = 0;
    bool is_pageable = false;

    auto operator<=>(const Source&) const = default;
  };

  struct Sums {
    Parts<std::int64_t> parts;
    std::int64_t launches = 0;
    std::int64_t waits = 0;
    std::unordered_map<aorta_name, Sum> kernels;  // those that compute
    std::map<Source, Sum> others;
  };

  explicit DeviceSweep(StepEdges steps);

  // In order of time.
  void add(const GpuEvent& event, Cause work, const Origin* origin);
  void finish();

  std::int64_t end_ns() const { return now_ns_.value_or(0); }
  const StepEdges& steps() const { return steps_; }
  const Sums& whole() const { return whole_; }
  const Sums& steady() const { return steady_; }
  // By kind of step, if there are several.
  const std::vector<Sums>& by_kind() const { return by_kind_; }
  // Of each part in each steady step.
  const Parts<double>& squares() const { return squares_; }
  std::vector<Stretch> typical_step() const;
  // The lengths of the collectives that count, in order, for each process group and kernel.
  using Collectives = std::map<std::pair<aorta_name, aorta_name>, std::vector<std::int64_t>>;
  const Collectives& collectives() const { return collectives_; }

 private:
  // What runs longest among the work of one kind that has begun.
  struct Reach {
    std::int64_t end_ns = 0;
    Source source{};
  };

  void charge_busy(std::int64_t until_ns);
  void charge_idle(std::int64_t until_ns, const Origin* origin);
  void charge(std::int64_t until_ns, Source source);
  void close_step();
  void count(const GpuEvent& event, Source source, const Origin* origin);

  StepEdges steps_;
  std::optional<std::int64_t> now_ns_;
  std::array<Reach, 3> reaches_{};  // compute, communication, copies
  Sums whole_;
  Sums steady_;
  std::vector<Sums> by_kind_;

  std::size_t step_ = 0;
  Parts<std::int64_t> this_step_;
  Parts<double> squares_;
  std::size_t typical_ = 0;
  std::vector<Parts<std::int64_t>> typical_slices_;

  std::uint32_t waits_ = 0;
  std::int64_t wait_end_ns_ = 0;
  std::int64_t wait_debt_ns_ = 0;  // idle time that the latest waits can still account for
  Collectives collectives_;
};

}  // namespace aorta
