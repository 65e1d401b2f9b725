#pragma once

namespace aorta::exec {

// See before_signal_flag. Returns the exit code, unless it dies of a signal.
int run_with_stop(char** stop, char** profiler);

}  // namespace aorta::exec
