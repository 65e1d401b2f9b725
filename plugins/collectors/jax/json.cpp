#include <map>
#include <set>

#include "plugins/collectors/jax/records.hpp"

namespace aorta::jax {
namespace {

// Which lanes are a GPU's streams. The events that say so may stand anywhere.
struct Lanes {
  std::map<std::string, std::int32_t, std::less<>> gpus;  // by pid
  std::set<std::string, std::less<>> hosts;
  std::set<std::pair<std::string, std::string>> streams;

  void add(const chrome::Event& event) {
    if (!event.is_metadata()) return;
    const auto label = event.argument("name");
    if (event.name == "thread_name" && is_stream(label)) streams.emplace(event.pid, event.tid);
    if (event.name != "process_name") return;
    if (const auto gpu = gpu_of_plane(label)) gpus.emplace(event.pid, *gpu);
    if (has_text(label, "/host:CPU")) hosts.emplace(event.pid);
  }
};

}  // namespace

void read_json(const chrome::Outline& trace, const sdk::Call& call, const sdk::Sink& sink) {
  Lanes lanes;
  chrome::Reader(trace).read([&](const chrome::Event& event) { lanes.add(event); });
  Records records(sink, trace.path, "xla json");
  chrome::Reader reader(trace);
  reader.read([&](const chrome::Event& given) {
    const auto gpu = lanes.gpus.find(given.pid);
    const bool is_on_gpu = gpu != lanes.gpus.end() && lanes.streams.contains({gpu->first, std::string(given.tid)});
    if (!given.is_span() || (!is_on_gpu && !lanes.hosts.contains(given.pid))) return;
    Event event{given.name, chrome::parse_count(given.tid).value_or(0),
                chrome::parse_microseconds(given.start).value_or(-1),
                chrome::parse_microseconds(given.duration).value_or(-1)};
    given.each_argument([&](std::string_view key, std::string_view value) {
      event.take_stat(key, value, chrome::parse_count(value));
      return true;
    });
    is_on_gpu ? records.add_gpu_event(gpu->second, event) : records.add_host_event(event);
  });
  for (const auto& loss : reader.losses()) call.warn_of_loss(loss);
  constexpr std::size_t most_exported = 1'000'000;
  if (reader.events() >= most_exported && reader.events() < most_exported + most_exported / 100)
    call.warn_of_loss(trace.path + " has a million events, where JAX stops exporting. Read the .xplane.pb instead.");
  records.report(call);
}

}  // namespace aorta::jax
