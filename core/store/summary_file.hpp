#pragma once

#include "core/store/run.hpp"

// run-summary.json: one small file that stands for its run in `history`, and as a side of `compare`.
namespace aorta {

struct CellDigest {
  std::string name;
  std::size_t trials = 0;
  std::size_t passed = 0;
  NamedList<double> typical;        // by metric
  NamedList<double> chief_kernels;  // milliseconds in a typical trial
  SoftwareStack stack;
  std::optional<double> steps;  // that a typical trial printed

  void fields(Fields& field);
};

// All of the file that a history needs.
struct RunDigest {
  int format = 0;
  std::string id;
  std::string time;
  std::int64_t started_at_us = 0;  // of its first trial
  std::optional<std::string> commit;
  bool has_uncommitted_changes = false;
  NamedList<std::string> labels;
  std::string ticket;
  std::string hardware;
  std::optional<std::string> objective;
  std::vector<MetricInfo> metrics;
  std::vector<CellDigest> cells;
  std::vector<CautionEntry> cautions;  // about the whole run, in words

  void fields(Fields& field);
};

// By its first bytes, whatever its name.
bool is_summary_file(const std::string& path);
// `digest` must list the run's metrics and cells in their order.
std::string summary_text(const RunDigest& digest, const Run& run);
RunDigest read_run_digest(const std::string& path);
// It has no files, and of many trials or kernels only the first.
Run read_summarised_run(const std::string& path);

}  // namespace aorta
