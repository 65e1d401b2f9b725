#pragma once

#include <aorta/plugin.hpp>

#include "support/files.hpp"

namespace aorta {

// A folder in share/aorta of the tree that a built-in plugin is part of.
inline std::string shared_folder(const sdk::Call& call, const std::string& name) {
  return real_path(parent_folder(real_path(call.plugin_path())) + "/../../../share/aorta/" + name);
}

// The path of aorta-exec. Throws if it is not installed.
inline std::string exec_helper(const sdk::Call& call) {
  auto helper = parent_folder(real_path(call.plugin_path())) + "/aorta-exec";
  if (!is_executable_file(helper)) throw sdk::Unavailable(helper + " is missing. Install aorta again.");
  return helper;
}

}  // namespace aorta
