#pragma once

#include "core/model/outputs.hpp"
#include "core/model/trial.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/classify/log_scan.hpp"

// Puts a trial's results into the form in which `same` compares them.
namespace aorta {

// Gathers an Output line by line, in bounded memory.
class OutputBuilder {
 public:
  // One that the recipe does not ask for under `same` is kept shorter.
  OutputBuilder(const Recipe& recipe, const std::string& name, OutputUnit unit);

  void add(OutputLine line);
  void add_value(double value) { add({count_ + 1, 0, {value}}); }
  // Adds the output to `findings`, unless it is empty.
  void finish(Findings& findings) &&;

 private:
  Output output_;
  std::size_t most_lines_;
  std::int64_t count_ = 0;
};

// Whether each value of the metric is to be kept. A loss always is, unless the recipe says which way it is better.
bool is_compared_by_value(const Recipe& recipe, const DeclaredMetric& metric);

// Adds the standard output and the files that the recipe's `same` names. `folder` is the trial's own.
void read_text_outputs(const Recipe& recipe, const Logs& logs, const std::string& folder, Findings& findings);

}  // namespace aorta
