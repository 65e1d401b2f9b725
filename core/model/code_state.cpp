#include "core/model/code_state.hpp"

#include "support/digest.hpp"
#include "support/json.hpp"

namespace aorta {

std::optional<std::string> Checkout::uncommitted_digest() const {
  if (modified.empty() && untracked.empty()) return std::nullopt;
  return sha256(to_json(modified, JsonStyle::bytes) + to_json(untracked, JsonStyle::bytes)).substr(0, 16);
}

void Checkout::fields(Fields& field) {
  field("folder", folder);
  field("commit", commit);
  field.written("uncommitted_digest", uncommitted_digest());
  field("modified", modified);
  field("untracked", untracked);
}

void CodeState::fields(Fields& field) {
  field("checkouts", checkouts);
  field("interpreter", interpreter);
  field("variable_files", variable_files);
  field("outputs", outputs);
  field("after_trials", is_after_trials);
}

}  // namespace aorta
