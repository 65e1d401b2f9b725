#pragma once

#include "core/cli/shared_flags.hpp"
#include "core/host/analysis.hpp"

namespace aorta {

Flags analysis_output_flags();

// How an analysis is to be shown. The flags are checked first, before any long work.
class AnalysisOutput {
 public:
  explicit AnalysisOutput(const Arguments& arguments);
  // Prints it and writes the reports that were asked for. Returns the exit status.
  int show(Analysis analysis, PluginContext& context) const;

 private:
  std::string text_of_view(const Summary& summary) const;

  const Arguments& arguments_;
  std::string format_;
  std::string view_;
  Strings blocks_;  // empty for the default
  std::size_t top_;
};

}  // namespace aorta
