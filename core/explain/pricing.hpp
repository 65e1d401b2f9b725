#pragma once

#include "core/explain/rules/scene.hpp"

namespace aorta {

// Says what steps take without the profiler, before and after fixes.
class Pricer {
 public:
  // `bare_step_ns` is 0 if no step was timed without the profiler.
  Pricer(const Scripts& scripts, double bare_step_ns);

  bool is_measured() const { return is_measured_; }
  double step_ns() const { return step_ns_; }

  // Those that gain enough, in the order in which to make them, with their gains. One fix can hide another, so each is
  // chosen by a replay that has all those before it.
  std::vector<Proposal> choose(std::vector<Proposal> proposals) const;

 private:
  // `doubt` multiplies what the proposal keeps of each action.
  static Alterations with(Alterations alterations, const Proposal& proposal, double doubt = 1);
  double step_with(const Alterations& alterations, double factor) const {
    return scale_ * replay_step_ns(scripts_, alterations, factor);
  }
  bool could_gain(const Proposal& proposal) const;
  void price_alone(Proposal& proposal, const Alterations& base, double base_ns) const;

  const Scripts& scripts_;
  Alterations none_;
  double factor_ = 1;  // on the estimate of the profiler's cost
  double scale_ = 1;
  bool is_measured_ = false;
  double step_ns_ = 0;
};

}  // namespace aorta
