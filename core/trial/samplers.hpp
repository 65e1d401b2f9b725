#pragma once

#include <map>

#include "core/host/sampling.hpp"
#include "core/model/trial.hpp"

namespace aorta {

// Runs samplers beside one command at a time, each in a worker of its own that lasts from trial to trial.
class Samplers {
 public:
  explicit Samplers(double timeout_seconds) : timeout_(timeout_seconds) {}

  // Runs `command` while they sample, and gives the trial what they found. `roots` are as in aorta_sampling.
  void measure(const std::vector<ChosenPlugin>& samplers, const Variables& env, const std::vector<std::uint64_t>& roots,
               const std::function<void()>& command, TrialResult& trial);

 private:
  struct Seat {
    explicit Seat(double timeout) : worker(timeout) {}
    Worker worker;
    int hangs = 0;
  };

  double timeout_;
  std::map<std::string, Seat> seats_;
};

// Once the trial has its steps: adds what they give together with the series, and thins those to be stored.
void conclude_sampling(TrialResult& trial);

}  // namespace aorta
