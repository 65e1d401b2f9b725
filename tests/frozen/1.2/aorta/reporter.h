/* A reporter turns the results into files. See base.h for the conventions. */
#ifndef AORTA_REPORTER_H
#define AORTA_REPORTER_H

#include "records.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A dispatch, range or copy as a timeline needs it. Borrowed until the visitor returns. */
typedef struct aorta_event {
  size_t struct_size;
  const char* name;
  const aorta_process_info* process;
  const aorta_dispatch* dispatch; /* NULL unless kind is AORTA_KIND_KERNEL */
  int64_t start_ns;
  int64_t end_ns;
  uint64_t lane; /* the stream of a kernel or copy, the thread of a range */
  uint32_t kind;
  int32_t device;
} aorta_event;

/* Called one event at a time, but not always from the same thread. It may use aorta_report.write. */
typedef void (*aorta_visitor)(void* user_data, const aorta_event* event);

typedef struct aorta_report aorta_report;
struct aorta_report {
  size_t struct_size;
  void* host_data; /* the host's own */

  /* The results document: JSON with a schema_version, the same that the json reporter saves as matrix.json. It can
   * be gigabytes long, and costs memory as far as it is read through this pointer. */
  const char* results;

  /* Appends to the file `name`, which is one path component. All of a reporter's files appear whole when it
   * returns AORTA_OK, and not at all otherwise. */
  aorta_status (*write)(const aorta_report* report, const char* name, const void* bytes, size_t size);

  /* Reads entry `recording` of the document's "recordings" again and visits its events, in no set order.
   * Kernel and device filters apply. Fails, with a warning to the user, if the raw files are gone. */
  aorta_status (*replay)(const aorta_report* report, size_t recording, aorta_visitor visitor, void* user_data);

  /* Since 1.1. The same document without what grows large: each cell's "kernels", "step_times_ms" and "trial_paths"
   * are empty, and "comparisons" has only those of metrics. */
  const char* outline;
  /* Since 1.1. Copies up to `size` bytes of `results` from `offset` on, and returns how many: 0 at its end. */
  size_t (*read_results)(const aorta_report* report, uint64_t offset, char* buffer, size_t size);
};

typedef struct aorta_reporter {
  size_t struct_size;
  aorta_status (*report)(const aorta_call* call, const aorta_report* report);
} aorta_reporter;

#ifdef __cplusplus
}
#endif
#endif
