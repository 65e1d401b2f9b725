#pragma once

#include "support/enums.hpp"
#include "support/fields.hpp"
#include "support/text.hpp"

namespace aorta {

enum class Outcome {
  ok,
  invalid,       // the user's input is wrong
  unavailable,   // the plugin cannot work here
  system_error,  // the host could not do as the plugin asked, as when the disk is full
  fault,         // the plugin crashed, threw or broke the ABI's rules
  hung,
};
constexpr auto names_of(Outcome /*any*/) {
  return std::array{"ok", "invalid", "unavailable", "system_error", "fault", "hung"};
}

// How a call into a plugin ended.
struct CallStatus {
  Outcome outcome = Outcome::ok;
  std::string message;
  Strings warnings;
  Strings violations;  // rules that it broke in ways that can be survived
  bool lost_records = false;

  bool ok() const { return outcome == Outcome::ok; }
  bool is_fault() const { return outcome == Outcome::fault || outcome == Outcome::hung; }
  void fields(Fields& field) {
    field("outcome", outcome);
    field("message", message);
    field("warnings", warnings);
    field("violations", violations);
    field("lost_records", lost_records);
  }
};

template <typename Answer>
struct Reply : CallStatus {
  Answer answer;

  void fields(Fields& field) {
    CallStatus::fields(field);
    field("answer", answer);
  }
};

}  // namespace aorta
