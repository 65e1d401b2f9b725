#pragma once

#include <string>

#include "support/text.hpp"
#include "support/value.hpp"

namespace aorta {

// How a call into a plugin ended.
struct Reply {
  enum class Outcome {
    ok,
    invalid,      // the user's input is wrong
    unavailable,  // the plugin cannot work here
    fault,        // the plugin crashed, hung, threw or broke the ABI's rules
  };

  Outcome outcome = Outcome::ok;
  std::string message{};
  Strings warnings{};
  Value body{};

  bool ok() const { return outcome == Outcome::ok; }
  bool is_fault() const { return outcome == Outcome::fault; }
};

}  // namespace aorta
