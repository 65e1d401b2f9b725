#pragma once

#include <string>

#include "schemas/results/results.hpp"

namespace aorta::markdown {

// ROCm/aorta's two pages, with our sections added.
std::string matrix_page(const Results& results);
std::string perf_page(const Results& results, const std::string& kernel_sections, std::size_t top);
std::string top_kernels_section(const CellResult& cell, std::size_t top);
// Short enough to paste into a pull request.
std::string verdicts_page(const Results& results);

// Parts that the pages share. Each is empty if there is nothing to say.
std::string warnings_block(const Strings& warnings);
std::string conclusions_list(const Results& results);
std::string metrics_table(const Results& results);
std::string profile_section(const CellResult& cell, std::size_t top);
// A line on each cell's ranks, and where trials ran.
std::string spread_section(const Results& results);
std::string ranks_section(const Results& results);
std::string label_line(const char* label, const std::string& text);

}  // namespace aorta::markdown
