#pragma once

#include "schemas/results/terms.hpp"

namespace aorta {

// Which end of a bisection a cell behaves like. One that cannot be built or measured is skipped.
enum class Likeness { good, bad, skipped };
constexpr auto names_of(Likeness /*any*/) { return std::array{"good", "bad", "skipped"}; }

struct BisectionStep {
  std::string cell;
  Likeness outcome = Likeness::skipped;
  std::int64_t rounds = 0;
  bool is_settled = true;  // else it reached max_trials, and the likelier outcome was taken

  void fields(Fields& field);
};

// What a bisection found. Its keys stand at the top of the results.
struct BisectionResult {
  std::string text;
  std::optional<std::string> first_bad;  // a whole hash
  Strings candidates;                    // the commits that it may be
  Strings culprits;                      // variables
  std::vector<BisectionStep> steps;

  void fields(Fields& field);
};

}  // namespace aorta
