#pragma once

#include "core/explain/script.hpp"

namespace aorta {

// A launch blocks while this many are waiting for the GPU.
inline constexpr std::size_t launches_in_a_queue = 1024;

// What a fix does to one action.
struct Alteration {
  float kept = 1;         // of its time. With 0, it is gone, and so is any waiting.
  bool is_aside = false;  // work that moves to a stream of its own, and is fetched ahead
  bool is_in_a_graph = false;
  bool is_unblocked = false;  // work that no longer waits for new memory

  void combine(const Alteration& other);
};

// By rank and action.
using Alterations = std::vector<std::vector<Alteration>>;

// Simulates the hosts, the launch queues and the streams, with the steps repeated until they are steady, and returns
// the time of one step. `profiler_factor` scales the profiler's cost that is taken out.
double replay_step_ns(const Scripts& scripts, const Alterations& alterations, double profiler_factor);

Alterations no_alterations(const Scripts& scripts);

}  // namespace aorta
