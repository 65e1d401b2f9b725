#pragma once

#include "core/model/trial.hpp"
#include "schemas/results/stack.hpp"

namespace aorta {

// cell.json
struct CellFile {
  Value identity;                    // all that must stay the same for the cell to resume
  std::optional<Digests> programs;   // as of its latest setup that succeeded
  std::optional<std::string> error;  // why its setup failed
  SoftwareStack stack;               // that its trials ran with

  void fields(Fields& field);
};

// Nothing before the cell has been started. Throws if the file is damaged.
std::optional<CellFile> read_cell_file(const std::string& cell_folder);
void write_cell_file(const std::string& cell_folder, const CellFile& file);
bool has_cell_file(const std::string& cell_folder);

}  // namespace aorta
