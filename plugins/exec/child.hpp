#pragma once

namespace aorta::exec {

// Says why the last call failed, and returns the status that a shell would give.
int explain_failed_start(const char* program);

[[noreturn]] void become(char** argv);

// Dies of the signal in this wait status, or returns its exit code.
int end_as(int status);

}  // namespace aorta::exec
