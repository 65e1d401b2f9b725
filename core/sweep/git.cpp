#include "core/sweep/git.hpp"

#include "core/trial/launcher/client.hpp"

namespace aorta {

ToolOutput run_git(const std::string& folder, const Strings& words, GitTask task) {
  constexpr double seconds_for_a_question = 20;
  constexpr double seconds_for_work = 3600;
  // The warnings of safecrlf would be mixed into the answer.
  Strings argv{"git", "--no-optional-locks", "-C", folder, "-c", "core.safecrlf=false"};
  argv.insert(argv.end(), words.begin(), words.end());
  const auto output =
      task == GitTask::work ? run_long_tool(argv, seconds_for_work) : run_tool(argv, seconds_for_a_question);
  return output.value_or(ToolOutput{-1, "git did not end in time"});
}

}  // namespace aorta
