#pragma once

#include <string>

#include "core/host/reply.hpp"
#include "core/measure/records.hpp"
#include "core/recipe/filter.hpp"

// What the worker does for each kind of request. A request names a "plugin" file, with its "options" and the
// cell's "env"; the comments give its other members, and the body of the reply.
namespace aorta {

// -> resources, passes, kernel_patterns
Reply configure_collector(const Value& request);
// argv -> text
Reply probe_collector(const Value& request);
// argv, folder, kernel_pattern, pass, dry_run, operators, attach {pid, duration_ns} -> argv, env
Reply prepare_launch(const Value& request);
// files, folder, outcome
Reply finish_pass(const Value& request);
// paths, are_folders -> a flag for each path
Reply recognise_paths(const Value& request);

// A recording is {inputs: [a request with files, folder, outcome, rank and host], filter, kernel_patterns}.
Filter filter_of_recording(const Value& recording);
Reply read_recording(const Value& recording, RecordHandler& handler);
// A recording, with counters and the flags of SummaryOptions -> the summary
Reply summarize_recording(const Value& request);

// folder, recordings, reserved -> the names of the files written
Reply write_report(const Value& request, const std::string& results);

// Serves requests until aorta closes the socket.
int serve_plugin_calls();

}  // namespace aorta
