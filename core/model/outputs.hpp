#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/fields.hpp"

namespace aorta {

inline constexpr const char* loss_metric = "loss";

// One line of text, one block of a binary file, or one value of a series, in the form in which it is compared.
struct OutputLine {
  static constexpr bool is_tuple = true;
  std::int64_t place = 0;   // the number of the line, the value or the step
  std::uint32_t words = 0;  // a hash of all that is not a number
  std::vector<double> numbers;

  void fields(Fields& field) {
    field.item(place);
    field.item(words);
    field.item(numbers);
  }
};

// What the places in an output count.

enum class OutputUnit : std::uint8_t {
  value,
  step,
  line,
  block,  // of a binary file
};
constexpr auto names_of(OutputUnit /*any*/) { return std::array{"value", "step", "line", "block"}; }

// One of the results of a trial, such as its loss or a file, which another setting ought not to change.
struct Output {
  std::string name;  // as under the recipe's `same`
  OutputUnit unit = OutputUnit::value;
  std::vector<OutputLine> lines;
  bool is_folded = false;  // there were too many lines, so the last stands for all that followed

  void fields(Fields& field) {
    field("name", name);
    field("unit", unit);
    field("lines", lines);
    field.if_any("folded", is_folded);
  }
};

}  // namespace aorta
