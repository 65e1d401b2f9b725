/* What a collector makes of its profiler's files, and the sink that takes it. See base.h for the conventions.
 *
 * Times are nanoseconds on one clock per host. An id that is not known is 0, except that 0 is a real device and a
 * real rank: for those, use AORTA_NO_DEVICE and AORTA_NO_RANK.
 * Records travel in arrays with an explicit stride, which is sizeof the record as the plugin was compiled.
 */
#ifndef AORTA_RECORDS_H
#define AORTA_RECORDS_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* From aorta_sink.intern; never 0. Valid until read returns. */
typedef uint32_t aorta_name;

#define AORTA_NO_DEVICE (-1)
#define AORTA_NO_RANK (-1)

#define AORTA_KIND_KERNEL 1u
#define AORTA_KIND_API_CALL 2u
#define AORTA_KIND_MARKER 3u
#define AORTA_KIND_COPY 4u
/* For intern alone: any other text, such as the name of a counter, an instruction or shapes. */
#define AORTA_KIND_OTHER 5u

/* The launch happened but its times are not known. It adds to calls, and to no duration. */
#define AORTA_DISPATCH_UNTIMED 1u
/* 1.1: the profiler says that the kernel is a collective, whatever its name. */
#define AORTA_DISPATCH_COMMUNICATES 2u
/* 1.1: stream_id is known, even if it is 0. The launches of one stream run in order. */
#define AORTA_DISPATCH_HAS_STREAM 4u
/* 1.1: its duration is known but not when it ran, so it has no place on a timeline. */
#define AORTA_DISPATCH_UNPLACED 8u

/* One launch of a kernel. A kernel's launches are numbered by dispatch_id, then by start_ns. */
typedef struct aorta_dispatch {
  aorta_name name;
  int32_t device; /* the profiler's own number, or AORTA_NO_DEVICE */
  int64_t start_ns;
  int64_t end_ns;
  uint64_t dispatch_id;
  uint64_t correlation_id; /* equals that of the API call that launched it */
  uint64_t thread_id;
  uint64_t stream_id;
  uint32_t grid[3];  /* in blocks (workgroups) */
  uint32_t block[3]; /* in threads (work-items) */
  uint32_t flags;
  uint32_t reserved; /* 0 */
  /* 1.2 */
  aorta_name group;         /* of a collective: any text that is equal just among the ranks that take part; or 0 */
  aorta_name operator_name; /* where a compiler knows it and no marker does, as with XLA's HLO; or 0 */
} aorta_dispatch;

/* 1.1: what a range is, where the profiler says. Otherwise the host goes by its name. */
#define AORTA_ROLE_UNKNOWN 0u
#define AORTA_ROLE_STEP 1u     /* a marker around one step of the program */
#define AORTA_ROLE_OPERATOR 2u /* a marker around one of a framework's operators */
#define AORTA_ROLE_LAUNCH 3u   /* an API call that gives the GPU work */
/* 1.2 */
#define AORTA_ROLE_BACKWARD 4u /* an operator that works out the gradient of another */
#define AORTA_ROLE_WAIT 5u     /* an API call that blocks until the GPU has done some work */
#define AORTA_ROLE_MEMORY 6u   /* an API call that allocates or frees memory */

/* A span of a host thread. An instant has end_ns == start_ns. */
typedef struct aorta_range {
  aorta_name name;
  uint32_t kind; /* AORTA_KIND_API_CALL or AORTA_KIND_MARKER */
  int64_t start_ns;
  int64_t end_ns;
  uint64_t correlation_id;
  uint64_t thread_id;
  /* 1.1 */
  uint32_t role;
  aorta_name shapes;  /* an operator's inputs, as in "[[64, 512], [512, 8], []]"; or 0 */
  aorta_name scalars; /* their values, as in "[\"\", \"\", \"True\"]"; or 0 */
  uint32_t reserved;  /* 0 */
  /* 1.2 */
  aorta_name types;  /* of an operator's inputs, as in "[\"float\", \"c10::BFloat16\", \"Scalar\"]"; or 0 */
  uint32_t sequence; /* equal in a backward operator and in the latest other one that has it; or 0 */
} aorta_range;

/* 1.2: what a frame is. */
#define AORTA_FRAME_FUNCTION 0u /* `line` is where it starts */
#define AORTA_FRAME_LINE 1u     /* `line` is the line of the function that is running */
#define AORTA_FRAME_NATIVE 2u   /* a function that has no source, such as "sleep" */
#define AORTA_FRAME_MODULE 3u   /* a part of a model, such as "blocks.3.mlp" */

/* 1.2: the time for which a frame is on a thread's call stack. Frames add to no totals. */
typedef struct aorta_frame {
  aorta_name name;
  uint32_t kind;
  int64_t start_ns;
  int64_t end_ns;
  uint64_t thread_id;
  aorta_name file; /* or 0 */
  uint32_t line;
} aorta_frame;

/* 1.2: what an API call waits for, or makes a stream wait for. Without these, the host goes by the times. */
typedef struct aorta_wait {
  int64_t start_ns;        /* about when the call was made */
  uint64_t correlation_id; /* of that call */
  uint64_t awaited_stream_id;
  uint64_t awaited_before; /* only work with a lower correlation id is awaited; 0 for all that has been launched */
  uint64_t stream_id;      /* that waits, unless the host does */
  uint32_t by_host;
  uint32_t reserved; /* 0 */
} aorta_wait;

/* 1.1: the host's side of a copy. */
#define AORTA_MEMORY_UNKNOWN 0u
#define AORTA_MEMORY_PAGEABLE 1u
#define AORTA_MEMORY_PINNED 2u

typedef struct aorta_copy {
  aorta_name name; /* the direction, such as "host to device", or "fill" */
  int32_t device;
  int64_t start_ns;
  int64_t end_ns;
  uint64_t correlation_id;
  uint64_t stream_id;
  uint64_t bytes; /* 0 if not known */
  /* 1.1 */
  uint32_t memory;
  uint32_t reserved; /* 0 */
} aorta_copy;

/* 1.1: the arguments of a collective. This adds no call and no time: push its kernel as well. */
typedef struct aorta_collective {
  aorta_name name;     /* the operation, such as "allreduce" */
  aorta_name group;    /* the name of its process group, or 0 */
  uint32_t group_size; /* 0 if not known */
  uint32_t reserved;   /* 0 */
  uint64_t bytes;      /* the larger of its input and output; 0 if not known */
  int64_t duration_ns;
} aorta_collective;

/* Calls that the profiler has already summed. Never push both these and the calls themselves. */
typedef struct aorta_total {
  aorta_name name;
  uint32_t kind;
  uint64_t calls; /* 0 if not known */
  int64_t total_ns;
  int64_t min_ns; /* min_ns and max_ns are both 0 if not known */
  int64_t max_ns;
} aorta_total;

/* One hardware counter over one dispatch, with its hardware instances added up. */
typedef struct aorta_counter {
  aorta_name name;
  uint32_t reserved; /* 0 */
  double value;
} aorta_counter;

/* How often a sampler found the program counter at one instruction. */
typedef struct aorta_sample {
  aorta_name name;        /* the kernel */
  aorta_name instruction; /* its text */
  aorta_name source;      /* its file and line, or 0 */
  int32_t device;
  uint64_t offset; /* in its code object */
  uint64_t count;
} aorta_sample;

#define AORTA_BETTER_NEITHER 0u
#define AORTA_BETTER_LOWER 1u
#define AORTA_BETTER_HIGHER 2u

/* One figure for the whole trial. A value that is not finite is left out, with a warning. */
typedef struct aorta_metric {
  size_t struct_size;
  const char* name; /* letters, digits and '_' */
  const char* unit; /* may be NULL */
  double value;
  uint32_t better;
  uint32_t reserved; /* 0 */
} aorta_metric;

typedef struct aorta_device {
  size_t struct_size;
  const char* name; /* such as "AMD Instinct MI300X" */
  /* key, value, key, value, ..., NULL; may be NULL. "architecture" chooses the definitions of derived metrics, whose
   * formulas can name any attribute that is a number. "card" is any text that identifies the GPU on its host, such as
   * its UUID; with it, aorta tells apart GPUs that each process calls 0. Describe such a device before its records. */
  const char* const* attributes;
  int32_t id;        /* as in aorta_dispatch.device */
  uint32_t reserved; /* 0 */
} aorta_device;

/* 1.1: it was recorded by itself, so its time on a device is not joined with that of other processes. */
#define AORTA_PROCESS_ALONE 1u

/* Whose records these are. */
typedef struct aorta_process_info {
  size_t struct_size;
  const char* host; /* may be NULL */
  /* The kind of file read, such as "csv"; may be NULL. Processes whose records have identical times are one
   * run saved twice, and count once, unless their pids or ranks differ. */
  const char* format;
  uint64_t pid;
  int32_t rank;  /* or AORTA_NO_RANK */
  uint32_t pass; /* from 0. Later passes replay the same work, so only pass 0 gives times. */
  /* 1.1 */
  uint32_t flags;
  uint32_t reserved; /* 0 */
} aorta_process_info;

typedef struct aorta_process aorta_process;
typedef struct aorta_stream aorta_stream;

/* The host will use thread, stream and correlation ids and launch shapes. Without it they may be left 0. */
#define AORTA_WANTS_DETAIL 1u
/* 1.1: the host will use operators' shapes and scalars. */
#define AORTA_WANTS_SHAPES 2u
/* 1.2: the host will use frames, waits, and the shapes, types and sequence numbers of operators. */
#define AORTA_WANTS_LINKS 4u

/* Records flow through streams into processes. To read in parallel, give each thread a stream of its own;
 * pushing takes no lock. Order does not matter. The host closes whatever is still open when read returns. */
typedef struct aorta_sink aorta_sink;
struct aorta_sink {
  size_t struct_size;
  void* host_data; /* the host's own */
  uint64_t wants;

  /* [any thread] Equal text gives an equal name. This takes a lock, so keep the result. For kernels the host
   * demangles the name and drops a ".kd" suffix, so that all profilers agree. */
  aorta_name (*intern)(const aorta_sink* sink, const char* text, uint32_t kind);

  /* [any thread] Close a process after its streams; that frees its memory. */
  aorta_process* (*open_process)(const aorta_sink* sink, const aorta_process_info* info);
  void (*close_process)(aorta_process* process);
  void (*device)(aorta_process* process, const aorta_device* device);

  /* [any thread, one at a time for each stream] */
  aorta_stream* (*open_stream)(aorta_process* process);
  void (*close_stream)(aorta_stream* stream);
  void (*dispatches)(aorta_stream* stream, const aorta_dispatch* records, size_t count, size_t stride);
  void (*ranges)(aorta_stream* stream, const aorta_range* records, size_t count, size_t stride);
  void (*copies)(aorta_stream* stream, const aorta_copy* records, size_t count, size_t stride);
  void (*totals)(aorta_stream* stream, const aorta_total* records, size_t count, size_t stride);

  void (*samples)(aorta_stream* stream, const aorta_sample* records, size_t count, size_t stride);
  /* All that one pass counted for one dispatch, with its launch shape and its times in that pass. The host joins the
   * passes. This adds no call and no time: in pass 0, push the dispatch itself as well. */
  void (*counters)(aorta_stream* stream, const aorta_dispatch* dispatch, size_t dispatch_size,
                   const aorta_counter* records, size_t count, size_t stride);

  /* [any thread] */
  void (*metric)(const aorta_sink* sink, const aorta_metric* metric);

  /* 1.1, so test for it with AORTA_HAS. [as dispatches] */
  void (*collectives)(aorta_stream* stream, const aorta_collective* records, size_t count, size_t stride);

  /* 1.2, so test for these with AORTA_HAS. [as dispatches] */
  void (*frames)(aorta_stream* stream, const aorta_frame* records, size_t count, size_t stride);
  void (*waits)(aorta_stream* stream, const aorta_wait* records, size_t count, size_t stride);
};

#ifdef __cplusplus
}
#endif
#endif
