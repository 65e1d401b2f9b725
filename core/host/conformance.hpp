#pragma once

#include <functional>

#include "core/model/ending.hpp"
#include "schemas/results/results.hpp"

namespace aorta {

struct CheckSubject {
  std::string plugin;  // an absolute path
  Strings samples;     // files or folders that its collector should read
  double timeout_seconds;
  const Results& results;  // for its reporter
  std::function<Ending(const Strings& argv, const Variables& env)> run_command;
};

enum class CheckStatus { pass, fail, warn, skip };
constexpr auto names_of(CheckStatus /*any*/) { return std::array{"PASS", "FAIL", "WARN", "SKIP"}; }

struct CheckResult {
  std::string name;
  CheckStatus status;
  std::string detail;
};

// Calls the plugin as sweeps and analyze would, in a worker process, and reports each check as it ends.
void run_conformance_checks(const CheckSubject& subject, const std::function<void(const CheckResult&)>& report);

}  // namespace aorta
