#include "core/host/worker/library.hpp"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>
#include <map>

#include "support/text.hpp"

namespace aorta {
namespace {

std::string explain_load_failure(const std::string& path) {
  const char* raw = ::dlerror();
  std::string reason = raw != nullptr ? raw : "the system gave no reason";
  if (reason.starts_with(path + ": ")) reason.erase(0, path.size() + 2);
  const bool lacks_dependency = has_text(reason, "cannot open shared object") || has_text(reason, "undefined symbol") ||
                                has_text(reason, "not found");
  return text_of("cannot be loaded: {}.{}", reason,
                 lacks_dependency ? " Install the library that it needs, or add its folder to LD_LIBRARY_PATH." : "");
}

}  // namespace

const Library& load_library(const std::string& path) {
  static std::map<std::string, Library> libraries;
  if (const auto known = libraries.find(path); known != libraries.end()) return known->second;

  namespace dll = boost::dll;
  // Bind now, so that a missing symbol is refused here and does not crash a trial. Never unload: plugins may
  // have left threads and exit handlers behind.
  const auto mode = static_cast<dll::load_mode::type>(dll::load_mode::rtld_now | RTLD_NODELETE);
  dll::fs::error_code error;
  const dll::shared_library library(path, mode, error);
  if (error) throw Error(explain_load_failure(path));
  if (!library.has("aorta_plugin_entry")) {
    throw Error("is not an aorta plugin: it does not export the symbol aorta_plugin_entry");
  }
  const auto* descriptor = library.get<const aorta_plugin*()>("aorta_plugin_entry")();
  return libraries.emplace(path, read_descriptor(path, descriptor)).first->second;
}

}  // namespace aorta
