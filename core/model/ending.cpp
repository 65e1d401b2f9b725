#include "core/model/ending.hpp"

#include "support/format.hpp"
#include "support/helper_process.hpp"

namespace aorta {

std::string Ending::describe() const {
  if (start_error) return *start_error;
  if (timed_out) return text_of("timed out, and was stopped after {:.1f} s", wall_seconds());
  return exit_code < 0 ? "died of " + signal_name(-exit_code) : text_of("exited with status {}", exit_code);
}

}  // namespace aorta
