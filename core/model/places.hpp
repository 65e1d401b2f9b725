#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/facts/fields.hpp"
#include "support/fields.hpp"

namespace aorta {

// Where in a program its time went. A backward operator counts where its forward one was called.

struct PlaceCost {
  double total_ns = 0;  // of kernels and copies
  double host_ns = 0;   // under the profiler, waiting included
  double launches = 0;

  void add(const PlaceCost& other) {
    total_ns += other.total_ns;
    host_ns += other.host_ns;
    launches += other.launches;
  }
};

// A part of a model, with all the parts inside it. Lists have each module before its children.
struct ModuleRow : PlaceCost {
  std::string name{};
  std::size_t depth = 0;

  AORTA_FIELDS(name, depth, total_ns, host_ns, launches)
};

// A function or a line of the user's own code, without the other functions of the user's that it calls.
struct SourceRow : PlaceCost {
  std::string file{};
  std::uint32_t line = 0;
  bool is_exact = false;  // else the line is where the function starts
  std::string function{};
  std::string through{};  // the innermost function of a framework that it called, if any
  std::string chiefly{};  // the operator or native function with the most time

  AORTA_FIELDS(file, line, is_exact, function, through, chiefly, total_ns, host_ns, launches)
};

// The calls of one operator with inputs of the same shapes and types.
struct ShapeRow : PlaceCost {
  std::string name{};
  std::string shapes{};
  std::string types{};
  double calls = 0;
  std::optional<double> tflops{};
  std::optional<double> gb_per_s{};
  std::optional<double> share_of_peak{};

  AORTA_FIELDS(name, shapes, types, calls, total_ns, host_ns, launches, tflops, gb_per_s, share_of_peak)
};

}  // namespace aorta
