#pragma once

#include <string>

#include "core/model/facts/fields.hpp"

namespace aorta {

// What was taken for a step. The last three are timed by the step clock, inside the program.

enum class StepKind : std::uint8_t {
  pattern,  // a match of the recipe's step_time_regex
  log,      // as a log of a known format gives it
  call,     // of a model, a compiled function or a graph
  request,  // a call of a model's generate()
  update,   // of the weights
};
constexpr auto names_of(StepKind /*any*/) { return std::array{"pattern", "log", "call", "request", "update"}; }

// Where a trial's steps came from, and how much work each was.
struct StepDefinition {
  StepKind kind = StepKind::pattern;
  std::string name{};               // of the log's format, or else the clock's description of a step
  double items = 0;                 // in a mean steady step, such as the rows of a batch; 0 if not known
  double values = 0;                // likewise all the numbers in them, such as tokens or pixels
  std::size_t steps_run = 0;        // those after the last that counts too
  bool precedes_recording = false;  // a profiler was attached, and waited until these steps were over

  double planned_steps = 0;  // as a progress bar says; 0 if not known
  std::string bar{};         // its label

  // These two come from the step clock under `aorta explain --try`, and are otherwise 0.
  double start_up_s = 0;        // from when the model is built until the first few steps are over
  double gpu_memory_bytes = 0;  // the most that PyTorch had reserved by then

  bool is_clock() const { return kind >= StepKind::call; }
  AORTA_FIELDS(kind, name, items, values, steps_run, precedes_recording, planned_steps, bar, start_up_s,
               gpu_memory_bytes)
};

}  // namespace aorta
