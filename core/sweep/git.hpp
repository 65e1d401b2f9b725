#pragma once

#include "support/process.hpp"

namespace aorta {

enum class GitTask {
  question,  // it takes moments, and is still asked after Ctrl-C, to record what code ran
  work,      // it may take long, as a checkout does, and ends with all that it has started on Ctrl-C
};

// Runs git in `folder`, taking no lock that would get in the way of the user's own git. Its stderr is part of the
// output. If it does not end in time, the exit code is -1.
ToolOutput run_git(const std::string& folder, const Strings& words, GitTask task);

}  // namespace aorta
