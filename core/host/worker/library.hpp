#pragma once

#include <aorta/plugin.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "core/host/info.hpp"
#include "core/host/worker/abi_sizes.hpp"
#include "support/error.hpp"

namespace aorta {

// The plugin broke the ABI's rules. Any other Error from loading is a problem of the installation.
class PluginFault : public Error {
 public:
  using Error::Error;
};

// Our version of a plugin's struct. A longer one is from a newer SDK, and its tail is ignored. A shorter one is from
// an older SDK, and the fields that it lacks are zero.
template <typename Struct>
Struct read_sized(const Struct* theirs, const char* type_name) {
  if (theirs == nullptr) throw PluginFault(text_of("gave a null {}", type_name));
  if (theirs->struct_size < first_size<Struct>) {
    throw PluginFault(
        text_of("has an {} of {} bytes, and ABI {} needs at least {}; set struct_size to sizeof the struct", type_name,
                theirs->struct_size, AORTA_ABI_MAJOR, first_size<Struct>));
  }
  Struct ours{};
  std::memcpy(&ours, theirs, std::min(theirs->struct_size, sizeof ours));
  return ours;
}

struct Library {
  std::string path;
  aorta_plugin plugin{};
  aorta_collector collector{};
  aorta_reporter reporter{};
  aorta_attach attach{};
  aorta_sampler sampler{};
  PluginInfo info{};
  PluginOptions defaults{};  // in the form that the plugin is promised
};

// Loads and checks the plugin the first time; it stays for the life of the worker.
const Library& load_library(const std::string& path);

// Fills a Library from the descriptor, checking every rule that can be checked without a call.
Library read_descriptor(const std::string& path, const aorta_plugin* descriptor);

}  // namespace aorta
