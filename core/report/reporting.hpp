#pragma once

#include "core/host/catalog.hpp"
#include "core/store/run.hpp"

namespace aorta {

struct WrittenReports {
  Strings files;
  bool write_failed = false;  // a report is missing, and a warning has said why

  // One sentence, however many there are. Empty if there are none.
  std::string text(const std::string& folder) const;
};

// Calls each reporter, which writes into `folder`. One that fails costs its own files and nothing else.
WrittenReports write_reports(const Run& run, const Results& results, const std::vector<ChosenPlugin>& reporters,
                             const std::string& folder, Catalog& catalog, Worker& worker);

}  // namespace aorta
