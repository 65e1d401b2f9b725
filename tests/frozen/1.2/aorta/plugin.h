/* The one header that a C plugin includes. A plugin NAME is the file aorta-NAME.so, and exports one symbol.
 * See base.h for the conventions. */
#ifndef AORTA_PLUGIN_H
#define AORTA_PLUGIN_H

#include "collector.h"
#include "reporter.h"
#include "sampler.h"

#ifdef __cplusplus
extern "C" {
#endif

#define AORTA_OPTION_TEXT 0u
#define AORTA_OPTION_BOOLEAN 1u
#define AORTA_OPTION_INTEGER 2u
/* One or more words. Users write a list, or one string split at commas and blanks. */
#define AORTA_OPTION_LIST 3u

/* The host checks users' values against this before any callback sees them. */
typedef struct aorta_option {
  size_t struct_size;
  const char* name;
  const char* help;
  const char* default_value; /* NULL if there is none */
  const char* choices;       /* the allowed words, in lower case and separated by commas; NULL allows any */
  uint32_t type;
  uint32_t reserved; /* 0 */
} aorta_option;

typedef struct aorta_plugin {
  size_t struct_size;
  uint32_t abi_major; /* AORTA_ABI_MAJOR; any other is refused */
  uint32_t abi_minor; /* AORTA_ABI_MINOR */

  const char* name; /* letters, digits, '_' and '-' */
  const char* version;
  const char* summary;                /* one line */
  const char* const* aliases;         /* NULL-terminated; may be NULL */
  const aorta_option* const* options; /* NULL-terminated; may be NULL */

  /* At least one of these two. */
  const aorta_collector* collector;
  const aorta_reporter* reporter;

  /* A static table of further callbacks by id, or NULL for an id that the plugin does not know. May be NULL. */
  const void* (*extension)(const char* id);
} aorta_plugin;

#if defined(__GNUC__)
#define AORTA_EXPORT __attribute__((visibility("default")))
#else
#define AORTA_EXPORT
#endif

/* Returns a descriptor that stays valid for good. It runs merely to list plugins, so it must be quick and
 * must not need the profiler. */
AORTA_EXPORT const aorta_plugin* aorta_plugin_entry(void);

#ifdef __cplusplus
}
#endif
#endif
