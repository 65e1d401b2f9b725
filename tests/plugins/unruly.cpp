// A collector and reporter that misbehaves as $UNRULY says: "<callback>:<how>", such as "read:crash".
#include <aorta/plugin.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace {

bool told(const std::string& order) {
  const char* orders = std::getenv("UNRULY");
  return orders != nullptr && orders == order;
}

aorta_status misbehave(const aorta_call* call, const std::string& callback) {
  if (told(callback + ":crash")) {
    // Past a sanitizer's handlers, so that each of its reports means a real fault.
    (void)std::signal(SIGSEGV, SIG_DFL);
    (void)std::raise(SIGSEGV);
  }
  if (told(callback + ":exit")) ::_exit(0);
  while (told(callback + ":hang")) ::pause();
  if (told(callback + ":throw")) throw std::runtime_error("thrown on purpose");
  if (told(callback + ":refuse")) return call->fail(call, AORTA_UNAVAILABLE, "refused on purpose");
  return AORTA_OK;
}

// As a later SDK would declare them.
template <typename Struct>
struct Longer {
  Struct known;
  std::uint64_t appended = UINT64_MAX;
};

void push_kernels(const aorta_sink* sink, std::uint32_t pass) {
  const aorta_process_info info{sizeof info, "here", nullptr, 1, told("read:rank-zero") ? 0 : AORTA_NO_RANK, pass};
  auto* stream = sink->open_stream(sink->open_process(sink, &info));
  std::array<Longer<aorta_dispatch>, 2> records{};
  for (auto& record : records) {
    record.known.name = sink->intern(sink, told("read:utf8") ? "bad\xFF" : "_Z4axpyPf.kd", AORTA_KIND_KERNEL);
    record.known.start_ns = 1000;
    record.known.end_ns = 501000;
  }
  if (told("read:backwards")) records[1].known.end_ns = 1;
  if (told("read:unnamed")) records[1].known.name = 999;
  sink->dispatches(stream, &records[0].known, records.size(), told("read:short") ? 8 : sizeof records[0]);
}

aorta_status read_trial(const aorta_call* call, const aorta_input* /*input*/, const aorta_sink* sink) {
  std::puts("chatter on stdout");
  push_kernels(sink, 0);
  push_kernels(sink, 1);
  const aorta_metric metric{sizeof metric, "answer", "", told("read:nan") ? NAN : 42.0, AORTA_BETTER_HIGHER, 0};
  sink->metric(sink, &metric);
  return misbehave(call, "read");
}

aorta_status configure(const aorta_call* call, const aorta_setup* setup) {
  if (told("configure:passes")) setup->set_passes(setup, 3);
  return misbehave(call, "configure");
}

aorta_status prepare(const aorta_call* call, const aorta_launch* launch) {
  launch->set_variable(launch, "UNRULY_PASS", std::to_string(launch->pass).c_str());
  return misbehave(call, "prepare");
}

aorta_status sample(const aorta_call* call, const aorta_sampling* sampling) {
  misbehave(call, "sample-start");
  double ticks = 0;
  do {
    const std::int64_t time = told("sample:clock") ? std::int64_t{1} << 60U : sampling->now_ns(sampling);
    const aorta_point point{sizeof point, "ticks", "", time, told("sample:nan") ? NAN : ++ticks, AORTA_NO_DEVICE, 0};
    sampling->point(sampling, &point);
  } while (sampling->wait(sampling, 10'000'000) != 0);
  const aorta_metric metric{
      sizeof metric, "sampled_ms", "ms", static_cast<double>(sampling->now_ns(sampling)) / 1e6, AORTA_BETTER_LOWER, 0};
  sampling->metric(sampling, &metric);
  return misbehave(call, "sample");
}

const void* extension(const char* id) {
  static const aorta_sampler sampler{sizeof sampler, sample};
  const char* orders = std::getenv("UNRULY");
  return orders != nullptr && std::string(orders).starts_with("sample") && std::string(id) == AORTA_SAMPLER_EXTENSION
             ? &sampler
             : nullptr;
}

aorta_status write_report(const aorta_call* call, const aorta_report* report) {
  report->write(report,
                told("report:escape") ? "../escaped.txt" : (told("report:manifest") ? "run.json" : "unruly.txt"),
                "text", 4);
  return misbehave(call, "report");
}

}  // namespace

extern "C" const aorta_plugin* aorta_plugin_entry() {
  misbehave(nullptr, "load");
  static Longer<aorta_collector> collector{};
  collector.known.struct_size = told("load:short-collector") ? 16 : sizeof collector;
  collector.known.configure = configure;
  collector.known.probe = [](const aorta_call* call, const aorta_probe*) { return misbehave(call, "probe"); };
  collector.known.prepare = prepare;
  collector.known.finish = [](const aorta_call* call, const aorta_input*) { return misbehave(call, "finish"); };
  collector.known.read = read_trial;
  static const aorta_reporter reporter{sizeof reporter, write_report};
  static Longer<aorta_plugin> plugin{};
  plugin.known = {told("load:short") ? 24 : sizeof plugin,
                  told("load:major") ? 2U : AORTA_ABI_MAJOR,
                  AORTA_ABI_MINOR + 7,
                  "unruly",
                  "1",
                  told("load:utf8") ? "bad\xFF" : "Misbehaves on request",
                  nullptr,
                  nullptr,
                  &collector.known,
                  &reporter,
                  extension};
  return &plugin.known;
}
