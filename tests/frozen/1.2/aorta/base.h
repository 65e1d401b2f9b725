/* Conventions of the aorta plugin ABI, and the services that every call receives.
 *
 * Growth     A struct that can grow opens with struct_size; set it to sizeof the struct. Fields are only ever
 *            appended, and a zero in a new field means "as before". The host never reads past struct_size.
 *            Before using a host field newer than the oldest aorta you support, test it with AORTA_HAS.
 *            Records travel in arrays with a stride instead. Zero all that you fill, reserved fields too; but 0 is a
 *            real rank and device, so an unknown one is AORTA_NO_RANK or AORTA_NO_DEVICE.
 * Versions   An addition raises the minor. No field or constant is removed, moved, resized or given a new meaning
 *            within a major, and the host refuses another major. Either side answers NULL for an extension that it
 *            does not know, and an incompatible one gets a new id. A reporter ignores keys that it does not know.
 * Strings    NUL-terminated. Text is UTF-8; paths, arguments and variables are bytes.
 * Ownership  Nothing is allocated on one side and freed on the other. What the host passes in, or returns from
 *            a service, is borrowed until the plugin's callback returns. What the plugin passes to a service is
 *            copied before that service returns. Descriptors must stay valid for good; plugins are never unloaded.
 * Threads    The host makes one call at a time, from one thread. A service belongs to that thread unless it is
 *            marked [any thread]. Threads that a callback starts must be done with the host before it returns.
 * State      Plugins live in a worker process that may be replaced between any two calls, so a callback must not
 *            rely on memory that an earlier one left, other than as a cache.
 * Errors     Return a status, with a message through aorta_call.fail. No exception or longjmp may leave a callback.
 */
#ifndef AORTA_BASE_H
#define AORTA_BASE_H

#include <stddef.h>
#include <stdint.h>

#define AORTA_ABI_MAJOR 1
#define AORTA_ABI_MINOR 2

/* Whether the struct behind `pointer` is long enough to hold `field`. */
#define AORTA_HAS(pointer, type, field) ((pointer)->struct_size >= offsetof(type, field) + sizeof((pointer)->field))

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t aorta_status;
#define AORTA_OK 0
/* The user's input is wrong: an option, the command, or a file. */
#define AORTA_INVALID 1
/* The plugin cannot work on this machine. */
#define AORTA_UNAVAILABLE 2
/* The plugin itself went wrong. Like a crash, this costs its own output and nothing else. */
#define AORTA_FAILED 3

typedef struct aorta_call aorta_call;
struct aorta_call {
  size_t struct_size;
  void* host_data; /* the host's own */

  /* The file that this plugin was loaded from, as an absolute path. */
  const char* plugin_path;

  /* [any thread] The checked value of a declared option, else its default, else NULL.
   * Booleans read "true" or "false", and lists are joined by commas. */
  const char* (*option)(const aorta_call* call, const char* name);

  /* [any thread] A variable as the command will see it, with the cell's settings applied, or NULL. */
  const char* (*variable)(const aorta_call* call, const char* name);

  /* [any thread] Tells the user something without failing. Repeats are shown once. */
  void (*warn)(const aorta_call* call, const char* message);

  /* [any thread] Records the cause and the fix, and returns `status`: `return call->fail(call, ...);` */
  aorta_status (*fail)(const aorta_call* call, aorta_status status, const char* message);

  /* [any thread] A table of further services by id, such as "vendor.feature/1", or NULL if the host has none. */
  const void* (*extension)(const aorta_call* call, const char* id);

  /* Since 1.1. [any thread] As warn, from a collector's finish or read, when an unknown part of the recording is
   * missing, as from a file that is cut short. No verdict then rests on its totals. */
  void (*warn_of_loss)(const aorta_call* call, const char* message);
};

#ifdef __cplusplus
}
#endif
#endif
