/* A collector says how to run a command under a profiler, and reads what the profiler wrote.
 * See base.h for the conventions.
 *
 *   sweep:    configure, probe, then for each trial (prepare, the command, finish) per pass, and read
 *   dry run:  configure, prepare
 *   analyze:  recognise, read
 */
#ifndef AORTA_COLLECTOR_H
#define AORTA_COLLECTOR_H

#include "records.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aorta_setup aorta_setup;
struct aorta_setup {
  size_t struct_size;
  void* host_data; /* the host's own */

  /* Two collectors that claim one resource are refused together, before the run. */
  void (*claim)(const aorta_setup* setup, const char* resource);
  /* Runs the command this many times per trial, 1 to 1000. The default is 1. */
  void (*set_passes)(const aorta_setup* setup, uint32_t passes);
  /* Adds to the sweep's filter: only kernels whose name holds a match of this regular expression count. */
  void (*require_kernel)(const aorta_setup* setup, const char* pattern);
};

/* Resources that the built-in collectors claim. A process can have only one client of each. */
#define AORTA_RESOURCE_AMD_GPU "AMD GPU queues"
#define AORTA_RESOURCE_NVIDIA_GPU "NVIDIA's profiling interface"
/* Claim it when counting. The host then refuses a command that is itself a launcher of ranks. */
#define AORTA_RESOURCE_COUNTERS "hardware counters"

typedef struct aorta_probe aorta_probe;
struct aorta_probe {
  size_t struct_size;
  void* host_data; /* the host's own */

  const char* const* argv; /* the user's command, NULL-terminated; empty when there is none, as in doctor */

  /* Says what was found, such as the profiler's path and version. */
  void (*describe)(const aorta_probe* probe, const char* text);
};

typedef struct aorta_launch aorta_launch;
struct aorta_launch {
  size_t struct_size;
  void* host_data; /* the host's own */

  const char* const* argv; /* the command so far, NULL-terminated */
  const char* folder;      /* absolute and this trial's own; NULL if the collector declares none */
  /* The filter's kernel pattern, or NULL. It may narrow what is captured; the host filters again anyway. */
  const char* kernel_pattern;
  uint32_t pass;
  /* Not 0 when nothing will run: the folder does not exist, the profiler may be missing, write nothing. */
  uint32_t dry_run;
  /* Not 0 when kernels are to be attributed to operators: record markers too, and the API calls that launch kernels.
   * The host has the command's frameworks put a marker around each operator. */
  uint32_t operators;
  uint32_t reserved; /* 0 */

  /* Replaces the command. */
  void (*set_argv)(const aorta_launch* launch, const char* const* argv);
  /* Sets a variable for the command; a NULL value removes it. */
  void (*set_variable)(const aorta_launch* launch, const char* name, const char* value);
};

/* How the command ended. Usage covers it and all its descendants. */
typedef struct aorta_outcome {
  size_t struct_size;
  const char* const* argv; /* the user's command, NULL-terminated */
  int64_t wall_ns;
  int64_t user_ns;
  int64_t system_ns;
  uint64_t peak_memory_bytes; /* resident size of the largest single process */
  int32_t exit_code;          /* minus the signal number if one ended it */
  uint32_t reserved;          /* 0 */
  /* Since 1.1. In finish, the file that holds what the pass wrote to stderr; otherwise empty. */
  const char* stderr_path;
} aorta_outcome;

typedef struct aorta_input {
  size_t struct_size;
  /* NULL-terminated. In a sweep: every regular file below `folder`, links left out. In analyze: the files that
   * this collector claimed, and those below the folders that it claimed. */
  const char* const* files;
  const char* folder;           /* as in aorta_launch; NULL for recorded data */
  const aorta_outcome* outcome; /* of pass 0, or in finish of that pass; NULL for recorded data */
} aorta_input;

typedef struct aorta_candidate {
  size_t struct_size;
  const char* path;
  uint32_t is_folder;
  uint32_t reserved; /* 0 */
} aorta_candidate;

/* Every callback but read may be NULL, and read too if the plugin has a sampler. */
typedef struct aorta_collector {
  size_t struct_size;

  /* With kernel records the host derives <prefix>_kernel_count, _gpu_time_ms, _top_kernel_ms and _top_kernels.
   * NULL means the plugin's name. */
  const char* metric_prefix;
  /* A folder of this name is made for each trial and reported as <prefix>_artifact_dir. May be NULL. */
  const char* folder;
  /* A regular expression for the profiler's own lines on stderr, which failure detectors skip. May be NULL. */
  const char* chatter_pattern;
  /* Of several collectors, the one with the highest value wraps the command last and so is outermost. */
  int64_t wrap_order;

  /* Checks options against each other and states the collector's needs. Must not need the profiler. */
  aorta_status (*configure)(const aorta_call* call, const aorta_setup* setup);
  /* Is the profiler usable on this host? If not, fail with AORTA_UNAVAILABLE and say what to do. */
  aorta_status (*probe)(const aorta_call* call, const aorta_probe* probe);
  /* Sets up one pass. AORTA_INVALID or AORTA_UNAVAILABLE makes the trial an error; it does not run unprofiled. */
  aorta_status (*prepare)(const aorta_call* call, const aorta_launch* launch);
  /* After each pass, once all its processes have ended. The only callback that may rearrange the folder.
   * AORTA_INVALID says that the profiler never ran the command, or broke it, which makes the trial an error. */
  aorta_status (*finish)(const aorta_call* call, const aorta_input* input);
  /* Sets *claimed to 1 if the file or folder is this collector's. A claim on a folder beats claims on its files. */
  aorta_status (*recognise)(const aorta_call* call, const aorta_candidate* candidate, uint32_t* claimed);
  /* Pushes records. It may run again later on the same files. On failure all that it pushed is discarded. */
  aorta_status (*read)(const aorta_call* call, const aorta_input* input, const aorta_sink* sink);
} aorta_collector;

/* An extension of the plugin, for `aorta attach`. After configure and probe the host calls prepare, runs the command
 * that it sets, and then calls finish and read. The launch's argv is empty. */
#define AORTA_ATTACH_EXTENSION "aorta.attach/1"
typedef struct aorta_attach {
  size_t struct_size;
  aorta_status (*prepare)(const aorta_call* call, const aorta_launch* launch, uint64_t pid, int64_t duration_ns);
} aorta_attach;

/* An extension of the host: the definitions of derived metrics. */
#define AORTA_METRICS_EXTENSION "aorta.metrics/1"
#define AORTA_SELECT_METRIC 0u /* by id or title */
#define AORTA_SELECT_SET 1u
#define AORTA_SELECT_BLOCK 2u
typedef struct aorta_metrics {
  size_t struct_size;
  /* A NULL-terminated list with an entry for each metric that `name` selects: the counters that it needs, joined by
   * commas. NAME[] stands for that counter of every L2 channel. For a name or architecture that is not defined it fails
   * the call, with the message, and returns NULL. */
  const char* const* (*counters)(const aorta_call* call, const char* architecture, uint32_t select, const char* name);
} aorta_metrics;

/* An extension of the host, since 1.1: its YAML parser, for the files of a profiler. */
#define AORTA_YAML_EXTENSION "aorta.yaml/1"
typedef struct aorta_yaml {
  size_t struct_size;
  /* The file as JSON in which each scalar is a string. NULL if it cannot be read, which does not fail the call. */
  const char* (*as_json)(const aorta_call* call, const char* path);
} aorta_yaml;

#ifdef __cplusplus
}
#endif
#endif
