#pragma once

#include "core/host/requests.hpp"
#include "core/measure/records.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

// What the worker does for each kind of request.

Reply<CollectorNeeds> configure_collector(const ConfigureRequest& request);
Reply<ProbeRequest::Answer> probe_collector(const ProbeRequest& request);
Reply<LaunchChanges> prepare_launch(const PrepareRequest& request);
Reply<NoAnswer> finish_pass(const FinishRequest& request);
Reply<Strings> recognise_paths(const RecogniseRequest& request);
Reply<Readout> summarize_recording(const ReadRequest& request);
Reply<Samplings> sample_trial(const SampleRequest& request, int control);
Reply<Strings> write_report(const ReportRequest& request, int results_file);

Filter filter_of_recording(const Recording& recording);
CallStatus read_recording(const Recording& recording, RecordHandler& handler);

// Serves requests until aorta closes the socket.
int serve_plugin_calls();

}  // namespace aorta
