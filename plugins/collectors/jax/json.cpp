#include <map>
#include <set>

#include "plugins/collectors/jax/records.hpp"

namespace aorta::jax {
namespace {

constexpr std::size_t most_exported = 1'000'000;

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

  std::optional<std::int32_t> gpu_of(const chrome::Event& event) const {
    const auto gpu = gpus.find(event.pid);
    return gpu != gpus.end() && streams.contains({gpu->first, std::string(event.tid)}) ? std::optional(gpu->second)
                                                                                       : std::nullopt;
  }
};

bool is_at_the_limit(const chrome::Reader& reader) {
  return reader.events() >= most_exported && reader.events() < most_exported + most_exported / 100;
}

bool repeats_a_source(const chrome::Outline& trace, const Lanes& lanes, const std::vector<KernelSum>& sources) {
  if (sources.empty()) return false;
  KernelSum sum;
  chrome::Reader reader(trace);
  reader.read([&](const chrome::Event& event) {
    if (!event.is_span() || !lanes.gpu_of(event) || is_copy(event.name)) return;
    sum = {sum.first + 1,
           sum.second + static_cast<std::uint64_t>(chrome::parse_microseconds(event.duration).value_or(0))};
  });
  return contains(sources, sum) || is_at_the_limit(reader) || !reader.losses().empty();
}

}  // namespace

void read_json(const chrome::Outline& trace, const std::vector<KernelSum>& sources, const sdk::Call& call,
               const sdk::Sink& sink) {
  Lanes lanes;
  chrome::Reader(trace).read([&](const chrome::Event& event) { lanes.add(event); });
  if (repeats_a_source(trace, lanes, sources)) return;
  Records records(sink, trace.path, "xla json");
  chrome::Reader reader(trace);
  reader.read([&](const chrome::Event& given) {
    const auto gpu = lanes.gpu_of(given);
    if (!given.is_span() || (!gpu && !lanes.hosts.contains(given.pid))) return;
    Event event{given.name, chrome::parse_count(given.tid).value_or(0),
                chrome::parse_microseconds(given.start).value_or(-1),
                chrome::parse_microseconds(given.duration).value_or(-1)};
    given.each_argument([&](std::string_view key, std::string_view value) {
      event.take_stat(key, value, chrome::parse_count(value));
      return true;
    });
    gpu ? records.add_gpu_event(*gpu, event) : records.add_host_event(event);
  });
  for (const auto& loss : reader.losses()) call.warn_of_loss(loss);
  if (is_at_the_limit(reader))
    call.warn_of_loss(trace.path + " has a million events, where JAX stops exporting. Read the .xplane.pb instead.");
  records.report(call);
}

}  // namespace aorta::jax
