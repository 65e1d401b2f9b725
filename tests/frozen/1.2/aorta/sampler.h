/* Since 1.1. A sampler measures beside the command without wrapping it. See base.h for the conventions.
 *
 * It is an extension of a plugin that has a collector, whose read may then be NULL. The host calls it once in each
 * trial, in a process of its own: one that crashes or hangs costs only its own output.
 *
 *   take the first readings;
 *   while (sampling->wait(sampling, 50000000)) push points;
 *   take the last readings, push metrics, and return AORTA_OK.
 */
#ifndef AORTA_SAMPLER_H
#define AORTA_SAMPLER_H

#include "records.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AORTA_SAMPLER_EXTENSION "aorta.sampler/1"

/* One value of a time series. A series is all the points of one name and one device, pushed in order of time.
 * If a series named "energy" counts joules upwards, the host derives step_energy_j from it. */
typedef struct aorta_point {
  size_t struct_size;
  const char* name; /* letters, digits and '_' */
  const char* unit; /* may be NULL */
  int64_t time_ns;  /* on the trial's clock */
  double value;
  int32_t device;    /* or AORTA_NO_DEVICE */
  uint32_t reserved; /* 0 */
} aorta_point;

typedef struct aorta_sampling aorta_sampling;
struct aorta_sampling {
  size_t struct_size;
  void* host_data; /* the host's own */

  /* Each process of the command, and of its service, descends from one of these. The list ends with 0. */
  const uint64_t* roots;

  /* Sleeps for that long and returns 1, or returns 0 as soon as the command has ended.
   * The command does not start before the first call, so what precedes that is not timed. */
  uint32_t (*wait)(const aorta_sampling* sampling, int64_t duration_ns);
  /* The trial's clock: the time since the command started, and 0 before the first wait. */
  int64_t (*now_ns)(const aorta_sampling* sampling);
  void (*point)(const aorta_sampling* sampling, const aorta_point* point);
  void (*metric)(const aorta_sampling* sampling, const aorta_metric* metric);
  /* Tells the user something that weakens no verdict. What aorta_call.warn says here becomes a caution. */
  void (*remark)(const aorta_sampling* sampling, const char* message);
};

typedef struct aorta_sampler {
  size_t struct_size;
  /* On failure all that it pushed is discarded. */
  aorta_status (*sample)(const aorta_call* call, const aorta_sampling* sampling);
} aorta_sampler;

#ifdef __cplusplus
}
#endif

#endif
