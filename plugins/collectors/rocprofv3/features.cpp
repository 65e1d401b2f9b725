#include "plugins/collectors/rocprofv3/features.hpp"

#include <aorta/plugin.hpp>
#include <map>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/process.hpp"

namespace aorta::rocprofv3 {

Features::Features(std::string program) : program_(std::move(program)) {
  if (!is_executable_file(program_)) return;
  static std::map<std::string, std::optional<ToolOutput>> known;
  if (!known.contains(program_)) known[program_] = run_tool({program_, "--help"}, 20);
  const auto& output = known[program_];
  if (!output) return;
  if (has_text(output->text, "--plugin-version") || has_text(output->text, "ROCProfilerV2")) {
    throw sdk::Unavailable(text_of("{} is rocprofv2. Use --collect rocprofv2, or correct ROCPROF_BIN.", program_));
  }
  if (has_text(output->text, "--kernel-trace") && output->exit_code == 0) help_ = output->text;
  if (output->exit_code == 127 || has_text(output->text, "ModuleNotFoundError")) {
    throw sdk::Unavailable(text_of("{} cannot start: {}", program_, abbreviate(trim(output->text), 300)));
  }
}

bool Features::writes_csv() const {
  const auto choices = help_.find("--output-format {");
  return choices == std::string::npos || has_text(help_.substr(choices, help_.find('}', choices) - choices), "csv");
}

std::string Features::required(const std::string& word) const {
  if (!offers(word)) refuse(word);
  return word;
}

void Features::refuse(std::string_view what) const {
  throw sdk::Unavailable(text_of("{} is too old to offer {}. Use a newer ROCm, or drop that option.", program_, what));
}

}  // namespace aorta::rocprofv3
