#pragma once

// Some of ROCm's launchers stay as the command's parent and hide how it ended. rocprofv2 can also exit 0 without
// running anything, and up to ROCm 6.1 it splits arguments at blanks, expands globs and drops empty ones. So aorta-exec
// stands on both sides of such a launcher:
//
//   aorta-exec --outside LAUNCHER... aorta-exec COMMAND...
//
// The command is escaped: each unsafe byte as %XX, and an empty argument as a lone %. The inner one creates the file
// that this variable names, to prove that it ran, runs the command, writes its wait status there, and exits 0. The
// outer one then ends as the command did.
inline constexpr const char* ending_file_variable = "AORTA_ENDING_FILE";
inline constexpr const char* outside_flag = "--outside";

// nsys loses what a program has buffered if a signal ends it, so its collection must be stopped first:
//
//   aorta-exec --before-signal STOP... -- PROFILER... COMMAND...
//
// The profiler runs in another session, which aorta signals last. At SIGINT, SIGTERM or SIGHUP, aorta-exec runs STOP
// until it succeeds, kills the profiler, and dies of that signal. That leaves the command to aorta's signal; what
// that misses gets SIGTERM within four seconds.
inline constexpr const char* before_signal_flag = "--before-signal";
