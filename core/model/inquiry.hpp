#pragma once

#include "schemas/results/bisection.hpp"

namespace aorta {

enum class SymptomKind { failure, metric, kernel };
constexpr auto names_of(SymptomKind /*any*/) { return std::array{"failure", "metric", "kernel"}; }

// What tells the two ends of a bisection apart.
struct Symptom {
  SymptomKind kind = SymptomKind::failure;
  std::string name;             // of the metric, or a gate's pattern of kernels
  bool is_cure = false;         // it is the first end that has it
  std::optional<double> limit;  // of a gate, which lies between the two ends

  bool operator==(const Symptom&) const = default;
  void fields(Fields& field);
};

// How far a bisection has come.
struct Inquiry {
  std::optional<Symptom> symptom;  // once the ends are known to differ
  std::string difference;          // between the ends, in words
  std::int64_t step_from = 0;      // the first round of the question that is open
  std::string baseline;            // of the last comparison
  BisectionResult result;

  bool operator==(const Inquiry&) const = default;
  void fields(Fields& field);
};

}  // namespace aorta
