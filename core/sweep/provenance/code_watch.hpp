#pragma once

#include <functional>
#include "core/model/code_state.hpp"
#include "core/sweep/plan.hpp"

namespace aorta {

// Notices changes in what a sweep's trials may depend on without naming it: the git checkouts that it runs in, the
// interpreter's environment, and files that inherited variables name. The sweep's own outputs are no change.
class CodeWatch {
 public:
  // `earlier` is the state that the stored trials ran in.
  CodeWatch(const SweepPlan& plan, std::optional<CodeState> earlier);

  const CodeState& state() const { return now_; }
  // Nothing if there is no such change.
  std::optional<std::string> change_since_earlier() const;
  // Takes the state anew, once trials have run, and says what was edited meanwhile.
  std::optional<std::string> finish();
  // "the git checkout at 1a2b3c4", and so on.
  Strings what_is_checked() const;

 private:
  CodeState read_state() const;
  bool is_own_file(const std::string& path) const;
  // `counts` is given each changed file's path, and whether git tracks it.
  Strings describe_changes(const CodeState& before, const std::function<bool(const std::string&, bool)>& counts) const;

  const SweepPlan& plan_;
  std::optional<CodeState> earlier_;
  CodeState now_;
};

}  // namespace aorta
