/* A collector that reports how busy the command kept the CPUs, and any kernels that the command lists in the file
 * $KERNEL_TIMES_FILE as "NAME START_NS END_NS". Put your profiler in its place; see <aorta/collector.h>. */
#include <aorta/plugin.h>
#include <aorta/wrap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static aorta_status prepare(const aorta_call* call, const aorta_launch* launch) {
  char path[4096];
  if (snprintf(path, sizeof path, "%s/kernels.txt", launch->folder) >= (int)sizeof path) {
    return call->fail(call, AORTA_INVALID, "the output folder's path is too long");
  }
  launch->set_variable(launch, "KERNEL_TIMES_FILE", path);
  const char* profiler = call->option(call, "profiler");
  if (profiler == NULL) return AORTA_OK;
  const char* const words[] = {profiler, "-o", path, NULL};
  return aorta_wrap_command(call, launch, words);
}

static aorta_status push_kernels(const aorta_call* call, const char* path, const aorta_sink* sink) {
  FILE* file = fopen(path, "r");
  if (file == NULL) return call->fail(call, AORTA_INVALID, "cannot open the list of kernels");
  /* The host closes the process and the stream when read returns. */
  const aorta_process_info process = {.struct_size = sizeof(aorta_process_info), .rank = AORTA_NO_RANK};
  aorta_stream* stream = sink->open_stream(sink->open_process(sink, &process));
  aorta_dispatch dispatch = {.device = AORTA_NO_DEVICE};
  aorta_status status = AORTA_OK;
  char name[1024];
  char start[32];
  char end[32];
  while (status == AORTA_OK && fscanf(file, "%1023s", name) == 1) {
    if (fscanf(file, "%*[ ]%31[0-9]%*[ ]%31[0-9]", start, end) == 2) {
      dispatch.name = sink->intern(sink, name, AORTA_KIND_KERNEL);
      dispatch.start_ns = strtoll(start, NULL, 10);
      dispatch.end_ns = strtoll(end, NULL, 10);
      sink->dispatches(stream, &dispatch, 1, sizeof dispatch);
    } else {
      status = call->fail(call, AORTA_INVALID, "expected NAME START_NS END_NS on each line");
    }
  }
  (void)fclose(file);
  return status;
}

static aorta_status read_trial(const aorta_call* call, const aorta_input* input, const aorta_sink* sink) {
  const aorta_outcome* outcome = input->outcome;
  if (outcome == NULL) return call->fail(call, AORTA_INVALID, "this collector reads no recorded files");
  for (const char* const* path = input->files; *path != NULL; ++path) {
    const aorta_status status = push_kernels(call, *path, sink);
    if (status != AORTA_OK) return status;
  }
  if (outcome->wall_ns == 0) return AORTA_OK; /* absent is not zero */

  const int with_system = strcmp(call->option(call, "system_time"), "true") == 0;
  const int64_t cpu_ns = outcome->user_ns + (with_system ? outcome->system_ns : 0);
  const aorta_metric metric = {
      .struct_size = sizeof(aorta_metric),
      .name = "starter_cpu_percent",
      .unit = "%",
      .value = 100.0 * (double)cpu_ns / (double)outcome->wall_ns,
      .better = AORTA_BETTER_HIGHER,
  };
  sink->metric(sink, &metric);
  return AORTA_OK;
}

static const aorta_option system_time = {
    .struct_size = sizeof(aorta_option),
    .name = "system_time",
    .help = "Count time spent in the operating system too",
    .default_value = "true",
    .type = AORTA_OPTION_BOOLEAN,
};
static const aorta_option profiler_option = {
    .struct_size = sizeof(aorta_option),
    .name = "profiler",
    .help = "A program that lists the kernels when it is run as PROGRAM -o FILE COMMAND...",
    .type = AORTA_OPTION_TEXT,
};
static const aorta_option* const options[] = {&system_time, &profiler_option, NULL};

static const aorta_collector collector = {
    .struct_size = sizeof(aorta_collector),
    .folder = "starter",
    .prepare = prepare,
    .read = read_trial,
};

static const aorta_plugin plugin = {
    .struct_size = sizeof(aorta_plugin),
    .abi_major = AORTA_ABI_MAJOR,
    .abi_minor = AORTA_ABI_MINOR,
    .name = "starter",
    .version = "0.1.0",
    .summary = "CPU time as a share of wall time",
    .options = options,
    .collector = &collector,
};

const aorta_plugin* aorta_plugin_entry(void) { return &plugin; }
