#pragma once

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {

// Where aorta and the ranks of one launch talk. Only files are sure to reach another host intact: launchers differ in
// which variables they forward, and some give meaning to arguments such as ':'.
struct JobFolder {
  std::string path;

  std::string instructions() const { return path + "/job.json"; }
  std::string reports() const { return path + "/ranks"; }
  std::string report(std::int64_t rank) const { return text_of("{}/{}", reports(), rank); }
  // Exists only once a rank has found that it cannot run its command.
  std::string problems() const { return path + "/problems"; }
};

}  // namespace aorta
