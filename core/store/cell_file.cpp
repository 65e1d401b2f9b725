#include "core/store/cell_file.hpp"

#include "core/store/layout.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {

void CellFile::fields(Fields& field) {
  field("identity", identity);
  field("programs", programs);
  field("error", error);
  field.if_any("stack", stack);
}

bool has_cell_file(const std::string& cell_folder) { return path_exists(path_join(cell_folder, cell_file_name)); }

std::optional<CellFile> read_cell_file(const std::string& cell_folder) {
  if (!has_cell_file(cell_folder)) return std::nullopt;
  return read_json_file<CellFile>(path_join(cell_folder, cell_file_name));
}

void write_cell_file(const std::string& cell_folder, const CellFile& file) {
  ensure_real_folder(cell_folder);
  const auto path = path_join(cell_folder, cell_file_name);
  const auto text = to_json(file);
  // Replacing a file makes ext4 flush it, which a resume of thousands of cells would wait for.
  if (!is_regular_file(path) || try_read_file(path) != text) write_file(path, text);
}

}  // namespace aorta
