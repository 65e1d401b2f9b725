#include "core/explain/diagnose.hpp"
#include "core/host/worker/host_sink.hpp"
#include "core/host/worker/operations.hpp"
#include "core/measure/summarizer.hpp"
#include "core/trace/passes.hpp"

namespace aorta {
namespace {

// A call whose services write to its answer.
template <typename Answer>
struct AnsweredCall {
  HostCall call;
  Answer answer{};

  template <typename Services, typename Change>
  static void change(const Services* services, const Change& apply) {
    auto& self = *static_cast<AnsweredCall*>(services->host_data);
    self.call.shielded([&] { apply(self.answer); });
  }

  template <typename Function, typename Services>
  Reply<Answer> run(Callback name, const Function& callback, Services& services) {
    services.struct_size = sizeof services;
    services.host_data = this;
    auto status = call.run(name, [&](const aorta_call* raw) { return callback ? callback(raw, &services) : AORTA_OK; });
    return {std::move(status), std::move(answer)};
  }
};

const char* text_or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

class HostInput {
 public:
  explicit HostInput(const CollectorInput& given) : files_(or_none(given.files)), argv_(or_none(given.outcome).argv) {
    const auto& ended = or_none(given.outcome).ending;
    outcome_ = {sizeof outcome_,
                argv_.get(),
                ended.wall_ns,
                ended.user_ns,
                ended.system_ns,
                static_cast<std::uint64_t>(ended.peak_memory_bytes),
                ended.exit_code,
                0,
                or_none(given.outcome).stderr_path.c_str()};
    input_ = {sizeof input_, files_.get(), text_or_null(given.folder), given.outcome ? &outcome_ : nullptr};
  }
  HostInput(const HostInput&) = delete;
  HostInput& operator=(const HostInput&) = delete;

  const aorta_input* get() const { return &input_; }

 private:
  CStrings files_;
  CStrings argv_;
  aorta_outcome outcome_{};
  aorta_input input_{};
};

}  // namespace

Reply<CollectorNeeds> configure_collector(const ConfigureRequest& request) {
  using Call = AnsweredCall<CollectorNeeds>;
  aorta_setup setup{};
  setup.claim = [](const aorta_setup* self, const char* resource) {
    Call::change(self,
                 [&](CollectorNeeds& needs) { needs.resources.emplace_back(required_text(resource, "resource")); });
  };
  setup.set_passes = [](const aorta_setup* self, std::uint32_t passes) {
    Call::change(self, [&](CollectorNeeds& needs) {
      if (passes < 1 || passes > 1000)
        throw PluginFault(text_of("asked for {} passes; the range is 1 to 1000", passes));
      needs.passes = passes;
    });
  };
  setup.require_kernel = [](const aorta_setup* self, const char* pattern) {
    Call::change(self, [&](CollectorNeeds& needs) {
      needs.kernel_patterns.push_back(Regex(required_text(pattern, "pattern")).pattern());
    });
  };
  Call answered{HostCall(request)};
  return answered.run(Callback::configure, answered.call.library().collector.configure, setup);
}

Reply<ProbeRequest::Answer> probe_collector(const ProbeRequest& request) {
  using Call = AnsweredCall<ProbeRequest::Answer>;
  const CStrings argv(request.argv);
  aorta_probe probe{};
  probe.argv = argv.get();
  probe.describe = [](const aorta_probe* self, const char* text) {
    Call::change(self, [&](ProbeRequest::Answer& found) { found = valid_utf8(required_text(text, "description")); });
  };
  Call answered{HostCall(request)};
  return answered.run(Callback::probe, answered.call.library().collector.probe, probe);
}

Reply<LaunchChanges> prepare_launch(const PrepareRequest& request) {
  using Call = AnsweredCall<LaunchChanges>;
  const CStrings argv(request.argv);
  aorta_launch launch{};
  launch.argv = argv.get();
  launch.folder = text_or_null(request.folder);
  launch.kernel_pattern = text_or_null(request.kernel_pattern);
  launch.pass = request.pass;
  launch.dry_run = request.dry_run ? 1 : 0;
  launch.operators = request.operators ? 1 : 0;
  launch.set_argv = [](const aorta_launch* self, const char* const* words) {
    Call::change(self, [&](LaunchChanges& changes) {
      Strings command;
      for (; words != nullptr && *words != nullptr; ++words) command.emplace_back(*words);
      if (command.empty()) throw PluginFault("set an empty command");
      changes.argv = std::move(command);
    });
  };
  launch.set_variable = [](const aorta_launch* self, const char* name, const char* value) {
    Call::change(self, [&](LaunchChanges& changes) {
      const std::string_view key = required_text(name, "variable name");
      if (key.empty() || has_text(key, "=")) throw PluginFault(text_of("set a variable named '{}'", key));
      entry_named(changes.env, key) = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
    });
  };
  Call answered{HostCall(request)};
  const auto& library = answered.call.library();
  if (!request.attach) return answered.run(Callback::prepare, library.collector.prepare, launch);
  const std::function attach = [&](const aorta_call* call, const aorta_launch* services) {
    return library.attach.prepare(call, services, static_cast<std::uint64_t>(request.attach->pid),
                                  request.attach->duration_ns);
  };
  return answered.run(Callback::attach, attach, launch);
}

Reply<NoAnswer> finish_pass(const FinishRequest& request) {
  HostCall call(request);
  const HostInput input(request);
  const auto finish = call.library().collector.finish;
  return {call.run(Callback::finish,
                   [&](const aorta_call* raw) { return finish != nullptr ? finish(raw, input.get()) : AORTA_OK; })};
}

Reply<Strings> recognise_paths(const RecogniseRequest& request) {
  HostCall call(request);
  const auto recognise = call.library().collector.recognise;
  Strings claims;
  auto status = call.run(Callback::recognise, [&](const aorta_call* raw) {
    for (const auto& path : request.paths) {
      const aorta_candidate candidate{sizeof candidate, path.c_str(), request.are_folders ? 1U : 0U, 0};
      std::uint32_t claimed = 0;
      const auto ended = recognise != nullptr ? recognise(raw, &candidate, &claimed) : AORTA_OK;
      if (ended != AORTA_OK) return ended;
      if (claimed != 0) claims.push_back(path);
    }
    return AORTA_OK;
  });
  return {std::move(status), std::move(claims)};
}

Filter filter_of_recording(const Recording& recording) {
  auto filter = read_filter(Node::from_value(recording.reading.filter, "filter"));
  for (const auto& pattern : recording.kernel_patterns) filter.required_kernel.emplace_back(pattern);
  return filter;
}

CallStatus read_recording(const Recording& recording, RecordHandler& handler) {
  CallStatus whole;
  CardNumbers cards;
  for (const auto& given : recording.inputs) {
    HostCall call(given);
    const HostInput input(given);
    HostSink sink(call, handler, given, cards);
    const auto status = call.run(Callback::read, [&](const aorta_call* raw) {
      const auto read = call.library().collector.read;
      const auto ended = read != nullptr ? read(raw, input.get(), sink.get()) : AORTA_OK;
      sink.finish();
      return ended;
    });
    for (const auto& warning : status.warnings) append_unique(whole.warnings, warning);
    if (!status.ok()) return {status.outcome, status.message, whole.warnings};
    whole.lost_records |= status.lost_records;
    whole.violations.insert(whole.violations.end(), status.violations.begin(), status.violations.end());
  }
  return whole;
}

namespace {

// Adds all that takes the order of the events to know.
void follow_events(Summarizer& summarizer, const Filter& filter, const Reading& reading, Reply<Readout>& reply) {
  auto& summary = reply.answer.summary;
  const TraceGoals goals{
      .timeline = reading.timeline || reading.diagnosis,
      .occupancy = reading.occupancy,
      .operators = reading.operators || (reading.recorded_operators && summarizer.events().has_operators()),
      .places = reading.places,
      .linked_steps = reading.diagnosis,
      .links_whole_recording = reading.critical_path,
      .window = read_window(Node::from_value(reading.window.empty() ? "auto" : reading.window, "window"))};
  Meanings meanings(summarizer.names(), goals.window);
  const auto linked = run_trace_passes(summarizer.events(), meanings, filter, goals, summary, reply.warnings);
  summary.diagnosis = diagnose(linked, summary, {reading.bare_step_ns, reading.critical_path});
}

}  // namespace

Reply<Readout> summarize_recording(const ReadRequest& request) {
  const auto filter = filter_of_recording(request);
  const auto& reading = request.reading;
  const bool follows_code = reading.places || reading.diagnosis;
  const bool wants_shapes = reading.operators || reading.recorded_operators;
  SummaryOptions options{.keeps_events = wants_shapes || follows_code || reading.timeline || reading.occupancy,
                         .wants_shapes = wants_shapes,
                         .wants_links = follows_code,
                         .kernels_by_process = reading.kernels_by_process,
                         .list_dispatches = reading.list_dispatches,
                         .counters = read_counter_settings(Node::from_value(reading.counters, "counters"))};
  const auto read = [&] {
    Summarizer summarizer(filter, options);
    Reply<Readout> reply{read_recording(request, summarizer)};
    if (!reply.ok()) return reply;
    reply.answer.ranks_lacking_a_pass = summarizer.ranks_lacking_a_pass();
    reply.answer.summary = summarizer.summary(reply.warnings);
    reply.answer.summary.lost_records = reply.lost_records;
    if (options.keeps_events) follow_events(summarizer, filter, reading, reply);
    options.overlaps = summarizer.overlaps();
    return reply;
  };
  auto reply = read();
  if (!options.overlaps.empty()) reply = read();
  return reply;
}

}  // namespace aorta
