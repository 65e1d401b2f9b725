#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

GateRule rule_of(const Run& run, const Gate& gate, GateType type);

// One gate on one cell. It is shown each comparison that the gate covers, and keeps the worst that it sees: a gate that
// has tripped stays tripped, and the first comparison to trip it is the one that is reported.
class GateCheck {
 public:
  GateCheck(const Run& run, const Gate& gate, const StoredCell& cell, GateType type);

  void consider(const Comparison& comparison);
  // A gate that was shown nothing trips, for that reason.
  GateResult finish(gates::Reason if_nothing_was_shown);

 private:
  std::optional<std::pair<double, double>> harm_interval(const Comparison& comparison, Direction better) const;
  bool is_surely_within(const Comparison& comparison, Direction better) const;
  void note_certainty(const Comparison& comparison, Direction better, bool is_named);
  bool hides_a_regression(const Comparison& comparison) const;
  bool is_over_the_limit_on_its_own(Comparison comparison, Direction better) const;
  double in_unit(const Comparison& comparison, double ratio) const;
  double size_of(const Comparison& comparison) const;
  void raise(GateStatus status, gates::Reason reason);
  gates::Subject subject_of(const Comparison& comparison) const;
  gates::Change change_of(const Comparison& comparison) const;

  const Run& run_;
  const Gate& gate_;
  const StoredCell& cell_;
  GateResult result_;
  bool has_considered_one_ = false;
  bool is_in_doubt_ = false;
  bool is_surely_tripped_ = false;
  double most_harm_ = -HUGE_VAL;
};

}  // namespace aorta
