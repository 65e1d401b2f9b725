/* A sampler that follows the resident memory of all the command's processes together. Put your sensor in its place;
 * see <aorta/sampler.h>. */
#include <aorta/plugin.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `key` in /proc/PID/status, or 0 if the process has gone. */
static uint64_t status_field(uint64_t pid, const char* key) {
  char line[256];
  (void)snprintf(line, sizeof line, "/proc/%llu/status", (unsigned long long)pid);
  FILE* file = fopen(line, "r");
  if (file == NULL) return 0;
  uint64_t value = 0;
  while (value == 0 && fgets(line, sizeof line, file) != NULL) {
    if (strncmp(line, key, strlen(key)) == 0) value = strtoull(line + strlen(key), NULL, 10);
  }
  (void)fclose(file);
  return value;
}

static int is_of_the_command(uint64_t pid, const uint64_t* roots) {
  while ((pid = status_field(pid, "PPid:")) != 0) {
    for (const uint64_t* root = roots; *root != 0; ++root) {
      if (*root == pid) return 1;
    }
  }
  return 0;
}

static double resident_mib(const uint64_t* roots) {
  DIR* processes = opendir("/proc");
  if (processes == NULL) return 0;
  uint64_t kib = 0;
  for (const struct dirent* entry = readdir(processes); entry != NULL; entry = readdir(processes)) {
    const uint64_t pid = strtoull(entry->d_name, NULL, 10);
    if (pid != 0 && is_of_the_command(pid, roots)) kib += status_field(pid, "VmRSS:");
  }
  (void)closedir(processes);
  return (double)kib / 1024;
}

static aorta_status sample(const aorta_call* call, const aorta_sampling* sampling) {
  const int64_t interval_ms = strtoll(call->option(call, "interval_ms"), NULL, 10);
  if (interval_ms < 1 || interval_ms > 60000) {
    return call->fail(call, AORTA_INVALID, "interval_ms must be from 1 to 60000");
  }
  aorta_point point = {
      .struct_size = sizeof(aorta_point),
      .name = "starter_resident",
      .unit = "MiB",
      .device = AORTA_NO_DEVICE,
  };
  aorta_metric peak = {
      .struct_size = sizeof(aorta_metric),
      .name = "starter_peak_resident_mib",
      .unit = "MiB",
      .better = AORTA_BETTER_LOWER,
  };
  /* The command starts at the first wait, so open your sensor before it. */
  while (sampling->wait(sampling, interval_ms * 1000000)) {
    point.time_ns = sampling->now_ns(sampling);
    point.value = resident_mib(sampling->roots);
    if (point.value > 0) sampling->point(sampling, &point);
    if (point.value > peak.value) peak.value = point.value;
  }
  if (peak.value > 0) {
    sampling->metric(sampling, &peak);
  } else { /* absent is not zero */
    sampling->remark(sampling, "the command ended before the first reading");
  }
  return AORTA_OK;
}

static const aorta_sampler sampler = {.struct_size = sizeof(aorta_sampler), .sample = sample};

static const void* extension(const char* id) { return strcmp(id, AORTA_SAMPLER_EXTENSION) == 0 ? &sampler : NULL; }

static const aorta_option interval = {
    .struct_size = sizeof(aorta_option),
    .name = "interval_ms",
    .help = "The time between readings",
    .default_value = "50",
    .type = AORTA_OPTION_INTEGER,
};
static const aorta_option* const options[] = {&interval, NULL};

/* A sampler belongs to a collector, which needs no callbacks of its own. */
static const aorta_collector collector = {.struct_size = sizeof(aorta_collector)};

static const aorta_plugin plugin = {
    .struct_size = sizeof(aorta_plugin),
    .abi_major = AORTA_ABI_MAJOR,
    .abi_minor = AORTA_ABI_MINOR,
    .name = "starter",
    .version = "0.1.0",
    .summary = "Resident memory of the command's processes over time",
    .options = options,
    .collector = &collector,
    .extension = extension,
};

const aorta_plugin* aorta_plugin_entry(void) { return &plugin; }
