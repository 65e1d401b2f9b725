#include "support/install.hpp"

#include "support/files.hpp"

namespace aorta {

const char* aorta_version() { return AORTA_VERSION; }

const std::string& own_executable() {
  static const std::string path = real_path("/proc/self/exe");
  return path;
}

std::string installed_path(std::string_view relative) {
  static const std::string root = parent_folder(parent_folder(own_executable()));
  return path_join(root, relative);
}

}  // namespace aorta
