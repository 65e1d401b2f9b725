#include "core/host/worker/host_sink.hpp"
#include "core/host/worker/operations.hpp"
#include "core/measure/summarizer.hpp"

namespace aorta {
namespace {

// What a callback's services write to.
struct Answer {
  HostCall call;
  Value body = Value::Object();

  template <typename Services, typename Change>
  static void change(const Services* services, const Change& apply) {
    auto& self = *static_cast<Answer*>(services->host_data);
    self.call.shielded([&] { apply(self.body); });
  }

  template <typename Callback, typename Services>
  Reply run(const char* name, const Callback& callback, Services& services) {
    services.struct_size = sizeof services;
    services.host_data = this;
    auto reply = call.run(name, [&](const aorta_call* raw) { return callback ? callback(raw, &services) : AORTA_OK; });
    reply.body = std::move(body);
    return reply;
  }
};

const char* text_or_null(const Value& value) { return value.text().empty() ? nullptr : value.text().c_str(); }

class HostInput {
 public:
  explicit HostInput(const Value& request) : files_(request["files"]), argv_(request["outcome"]["argv"]) {
    const auto& ended = request["outcome"];
    outcome_ = {sizeof outcome_,
                argv_.get(),
                ended["wall_ns"].integer(),
                ended["user_ns"].integer(),
                ended["system_ns"].integer(),
                static_cast<std::uint64_t>(ended["peak_memory_bytes"].integer()),
                static_cast<std::int32_t>(ended["exit_code"].integer()),
                0};
    input_ = {sizeof input_, files_.get(), text_or_null(request["folder"]), ended.is_object() ? &outcome_ : nullptr};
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

Reply configure_collector(const Value& request) {
  aorta_setup setup{};
  setup.claim = [](const aorta_setup* self, const char* resource) {
    Answer::change(self, [&](Value& body) { body.member("resources").push(required_text(resource, "resource")); });
  };
  setup.set_passes = [](const aorta_setup* self, std::uint32_t passes) {
    Answer::change(self, [&](Value& body) {
      if (passes < 1 || passes > 1000)
        throw PluginFault(text_of("asked for {} passes; the range is 1 to 1000", passes));
      body.set("passes", passes);
    });
  };
  setup.require_kernel = [](const aorta_setup* self, const char* pattern) {
    Answer::change(self, [&](Value& body) {
      body.member("kernel_patterns").push(Regex(required_text(pattern, "pattern")).pattern());
    });
  };
  Answer answer{HostCall(request)};
  return answer.run("configure", answer.call.library().collector.configure, setup);
}

Reply probe_collector(const Value& request) {
  const CStrings argv(request["argv"]);
  aorta_probe probe{};
  probe.argv = argv.get();
  probe.describe = [](const aorta_probe* self, const char* text) {
    Answer::change(self, [&](Value& body) { body.set("text", valid_utf8(required_text(text, "description"))); });
  };
  Answer answer{HostCall(request)};
  return answer.run("probe", answer.call.library().collector.probe, probe);
}

Reply prepare_launch(const Value& request) {
  const CStrings argv(request["argv"]);
  aorta_launch launch{};
  launch.argv = argv.get();
  launch.folder = text_or_null(request["folder"]);
  launch.kernel_pattern = text_or_null(request["kernel_pattern"]);
  launch.pass = static_cast<std::uint32_t>(request["pass"].integer());
  launch.dry_run = request["dry_run"].boolean() ? 1 : 0;
  launch.operators = request["operators"].boolean() ? 1 : 0;
  launch.set_argv = [](const aorta_launch* self, const char* const* words) {
    Answer::change(self, [&](Value& body) {
      Value::Array command;
      for (; words != nullptr && *words != nullptr; ++words) command.emplace_back(*words);
      if (command.empty()) throw PluginFault("set an empty command");
      body.set("argv", std::move(command));
    });
  };
  launch.set_variable = [](const aorta_launch* self, const char* name, const char* value) {
    Answer::change(self, [&](Value& body) {
      const std::string_view key = required_text(name, "variable name");
      if (key.empty() || has_text(key, "=")) throw PluginFault(text_of("set a variable named '{}'", key));
      body.member("env").set(key, value != nullptr ? Value(value) : Value());
    });
  };
  Answer answer{HostCall(request)};
  const auto& library = answer.call.library();
  const auto& target = request["attach"];
  if (target.is_null()) return answer.run("prepare", library.collector.prepare, launch);
  const std::function attach = [&](const aorta_call* call, const aorta_launch* services) {
    return library.attach.prepare(call, services, static_cast<std::uint64_t>(target["pid"].integer()),
                                  target["duration_ns"].integer());
  };
  return answer.run("attach", attach, launch);
}

Reply finish_pass(const Value& request) {
  HostCall call(request);
  const HostInput input(request);
  const auto finish = call.library().collector.finish;
  return call.run("finish",
                  [&](const aorta_call* raw) { return finish != nullptr ? finish(raw, input.get()) : AORTA_OK; });
}

Reply recognise_paths(const Value& request) {
  HostCall call(request);
  const auto recognise = call.library().collector.recognise;
  Value::Array claims;
  auto reply = call.run("recognise", [&](const aorta_call* raw) {
    for (const auto& path : request["paths"].items()) {
      const aorta_candidate candidate{sizeof candidate, path.text().c_str(), request["are_folders"].boolean() ? 1U : 0U,
                                      0};
      std::uint32_t claimed = 0;
      const auto status = recognise != nullptr ? recognise(raw, &candidate, &claimed) : AORTA_OK;
      if (status != AORTA_OK) return status;
      claims.emplace_back(claimed != 0);
    }
    return AORTA_OK;
  });
  reply.body = std::move(claims);
  return reply;
}

Filter filter_of_recording(const Value& recording) {
  auto filter = read_filter(Node::from_value(recording["filter"], "filter"));
  for (const auto& pattern : recording["kernel_patterns"].items()) filter.required_kernel.emplace_back(pattern.text());
  return filter;
}

Reply read_recording(const Value& recording, RecordHandler& handler) {
  Reply whole;
  for (const auto& request : recording["inputs"].items()) {
    HostCall call(request);
    const HostInput input(request);
    HostSink sink(call, handler, request);
    const auto reply = call.run("read", [&](const aorta_call* raw) {
      const auto status = call.library().collector.read(raw, input.get(), sink.get());
      sink.finish();
      return status;
    });
    for (const auto& warning : reply.warnings) append_unique(whole.warnings, warning);
    for (const auto& violation : call.violations()) whole.body.member("violations").push(violation);
    if (!reply.ok()) return {reply.outcome, reply.message, whole.warnings};
  }
  return whole;
}

Reply summarize_recording(const Value& request) {
  const auto filter = filter_of_recording(request);
  Summarizer summarizer(filter, {request["occupancy"].boolean(), request["kernels_by_process"].boolean(),
                                 request["operators"].boolean(), request["list_dispatches"].boolean(),
                                 read_counter_settings(Node::from_value(request["counters"], "counters"))});
  auto reply = read_recording(request, summarizer);
  if (!reply.ok()) return reply;
  reply.body.set("ranks_lacking_a_pass", summarizer.ranks_lacking_a_pass());
  reply.body.set("summary", summarizer.summary(reply.warnings));
  return reply;
}

}  // namespace aorta
