#pragma once

#include "core/model/bisection_state.hpp"
#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// The two questions of a bisection. Both may be asked after every round.
namespace aorta {

// The cells that a question is about, and the first round that counts for it.
struct Question {
  const Run& run;
  const StoredCell& good;
  const StoredCell& bad;
  std::int64_t from = 0;
};

// Whether two cells differ, and in what.
struct Difference {
  std::optional<Symptom> symptom;
  bool is_ruled_out = false;   // in every figure that was watched
  bool may_fail_more = false;  // so that it is worth going on
  bool is_better = false;      // the bad end is
  bool lacks_figure = false;
  std::optional<Estimate> estimate;
  Observations seen;
};

// Failures, and then the gates and the objective.
std::vector<Symptom> possible_symptoms(const Run& run);
// The first of them that is beyond doubt. With `may_be_cure`, one that `good` has counts too.
Difference find_difference(const Question& question, const std::vector<Symptom>& symptoms, bool may_be_cure);

struct Resemblance {
  Likeness likeness = Likeness::skipped;
  bool is_settled = false;
};

// Which end `subject` behaves like. One that lies clearly between the two gets `if_between`.
Resemblance find_likeness(const Question& question, const Symptom& symptom, const StoredCell& subject,
                          Likeness if_between);

// Why the cell tells nothing, if its setup failed or its command asks to be skipped: the error that its trials stored,
// or an empty text if they stored none.
std::optional<std::string> why_unusable(const StoredCell& cell);
bool both_ends_always_fail(const Run& run);

}  // namespace aorta
