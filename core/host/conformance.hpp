#pragma once

#include <functional>
#include <string>

#include "support/text.hpp"

namespace aorta {

struct CheckSubject {
  std::string plugin;  // an absolute path
  Strings samples;     // files or folders that its collector should read
  double timeout_seconds;
};

struct CheckResult {
  std::string name;
  std::string status;  // PASS, FAIL, WARN or SKIP
  std::string detail{};
};

// Calls the plugin as sweeps and analyze would, in a worker process, and reports each check as it ends.
void run_conformance_checks(const CheckSubject& subject, const std::function<void(const CheckResult&)>& report);

}  // namespace aorta
