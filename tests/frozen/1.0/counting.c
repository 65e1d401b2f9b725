/* A plugin for ABI 1.0 that uses counters, samples and both extensions, and copies the results. Never edit it. */
#include <aorta/plugin.h>
#include <stdio.h>
#include <string.h>

static aorta_status configure(const aorta_call* call, const aorta_setup* setup) {
  const aorta_metrics* metrics = call->extension(call, AORTA_METRICS_EXTENSION);
  if (metrics == NULL || metrics->struct_size < sizeof *metrics) return call->fail(call, AORTA_UNAVAILABLE, "no table");
  const char* const* needed = metrics->counters(call, "gfx90a", AORTA_SELECT_METRIC, "l2_cache_hit_rate");
  if (needed == NULL || strstr(needed[0], "TCC_HIT_sum") == NULL) return call->fail(call, AORTA_INVALID, "no counter");
  setup->claim(setup, AORTA_RESOURCE_COUNTERS);
  return AORTA_OK;
}

static aorta_status attach(const aorta_call* call, const aorta_launch* launch, uint64_t pid, int64_t duration_ns) {
  (void)call;
  char target[64];
  if (snprintf(target, sizeof target, "%llu %lld", (unsigned long long)pid, (long long)duration_ns) < 0) {
    return AORTA_FAILED;
  }
  const char* argv[] = {"sh", "-c", "echo $0 >\"$1/target.counted\"", target, launch->folder, NULL};
  launch->set_argv(launch, argv);
  return AORTA_OK;
}

static aorta_status read_files(const aorta_call* call, const aorta_input* input, const aorta_sink* sink) {
  (void)call;
  (void)input;
  const aorta_process_info info = {.struct_size = sizeof info, .pid = 7, .rank = AORTA_NO_RANK};
  aorta_process* process = sink->open_process(sink, &info);
  const char* const attributes[] = {"architecture", "gfx90a", NULL};
  const aorta_device device = {.struct_size = sizeof device, .name = "Counted", .attributes = attributes};
  sink->device(process, &device);
  aorta_stream* stream = sink->open_stream(process);

  const aorta_name scale = sink->intern(sink, "scale", AORTA_KIND_KERNEL);
  const aorta_dispatch dispatches[] = {{.name = scale, .start_ns = 1000, .end_ns = 1100, .dispatch_id = 1},
                                       {.name = scale, .start_ns = 2000, .end_ns = 2200, .dispatch_id = 2}};
  sink->dispatches(stream, dispatches, 2, sizeof dispatches[0]);
  const aorta_counter counters[] = {{.name = sink->intern(sink, "TCC_HIT_sum", AORTA_KIND_OTHER), .value = 30},
                                    {.name = sink->intern(sink, "TCC_MISS_sum", AORTA_KIND_OTHER), .value = 10}};
  for (int at = 0; at < 2; ++at) {
    sink->counters(stream, &dispatches[at], sizeof dispatches[0], counters, 2, sizeof counters[0]);
  }
  const aorta_sample samples[] = {{scale, sink->intern(sink, "v_mul", AORTA_KIND_OTHER),
                                   sink->intern(sink, "scale.hip:4", AORTA_KIND_OTHER), 0, 16, 9},
                                  {scale, sink->intern(sink, "s_endpgm", AORTA_KIND_OTHER), 0, 0, 24, 1}};
  sink->samples(stream, samples, 2, sizeof samples[0]);
  return AORTA_OK;
}

static aorta_status report(const aorta_call* call, const aorta_report* out) {
  (void)call;
  return out->write(out, "copy.json", out->results, strlen(out->results));
}

static const void* extension(const char* id) {
  static const aorta_attach table = {.struct_size = sizeof(aorta_attach), .prepare = attach};
  return strcmp(id, AORTA_ATTACH_EXTENSION) == 0 ? &table : NULL;
}

static const aorta_collector collector = {
    .struct_size = sizeof(aorta_collector), .folder = "counting", .configure = configure, .read = read_files};
static const aorta_reporter reporter = {.struct_size = sizeof(aorta_reporter), .report = report};
static const aorta_plugin plugin = {.struct_size = sizeof(aorta_plugin),
                                    .abi_major = AORTA_ABI_MAJOR,
                                    .abi_minor = AORTA_ABI_MINOR,
                                    .name = "counting",
                                    .version = "1.0",
                                    .summary = "Built against the headers of ABI 1.0",
                                    .collector = &collector,
                                    .reporter = &reporter,
                                    .extension = extension};

const aorta_plugin* aorta_plugin_entry(void) { return &plugin; }
