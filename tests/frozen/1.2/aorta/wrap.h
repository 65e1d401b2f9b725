/* Puts words before the command, as a profiler that launches it needs. Call it from a collector's prepare.
 * It is no part of the ABI: it is compiled into the plugin, and works with every aorta 1.
 *
 *   C:      const char* const words[] = {"acmeprof", "-o", path, "--", NULL};
 *           return aorta_wrap_command(call, launch, words);
 *   C++17:  aorta::sdk::wrap_command(launch, {"acmeprof", "-o", path, "--"});
 */
#ifndef AORTA_WRAP_H
#define AORTA_WRAP_H

#include <stdlib.h>

#include "collector.h"

/* `words` is NULL-terminated. Give them all in one call: launch->argv stays as it was until prepare returns. */
#if defined(__GNUC__)
__attribute__((unused))
#endif
static inline aorta_status
aorta_wrap_command(const aorta_call* call, const aorta_launch* launch, const char* const* words) {
  size_t before = 0;
  size_t after = 0;
  while (words[before]) ++before;
  while (launch->argv[after]) ++after;
  const char** argv = (const char**)calloc(before + after + 1, sizeof *argv);
  if (!argv) return call->fail(call, AORTA_FAILED, "out of memory");
  for (size_t at = 0; at < before; ++at) argv[at] = words[at];
  for (size_t at = 0; at < after; ++at) argv[before + at] = launch->argv[at];
  launch->set_argv(launch, argv);
  free((void*)argv);
  return AORTA_OK;
}

#if defined(__cplusplus) && __cplusplus >= 201703L
#include "collector.hpp"

namespace aorta::sdk {

inline void wrap_command(const Launch& launch, std::vector<std::string> words) {
  const auto command = launch.argv();
  words.insert(words.end(), command.begin(), command.end());
  launch.set_argv(words);
}

}  // namespace aorta::sdk
#endif
#endif
