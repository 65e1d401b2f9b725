#include "schemas/gpu/ceilings.hpp"

#include <cmath>

#include "support/csv_line.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

Ceilings ceilings_of_row(const Strings& columns, const Strings& fields, const std::string& path) {
  Ceilings row;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const auto& column = columns[at];
    const bool is_limit = is_ceiling_column(column);
    if ((!is_limit && column != "device") || fields[at].empty()) continue;
    const auto value = parse_number(replace_all(replace_all(fields[at], " ", ""), ",", "."));
    if (!value || !std::isfinite(*value) || *value < 0)
      fail("{}: '{}' under {} is not a rate", path, fields[at], column);
    if (*value > 0 || !is_limit) row[column] = *value;
  }
  return row;
}

}  // namespace

bool is_ceiling_column(std::string_view name) { return name.ends_with("bw") || name.ends_with("ops"); }

std::map<std::int64_t, Ceilings> read_ceilings(const std::string& path) {
  const auto text = lower(read_file(path, 1U << 20U));
  if (has_text(text, std::string_view("\0", 1))) fail("{} is not plain text, or is UTF-16; save it as UTF-8", path);
  std::map<std::int64_t, Ceilings> rows;
  Strings columns;
  char delimiter = ',';
  for (const auto& line : split(replace_all(text, "\xEF\xBB\xBF", ""), "\r\n")) {
    if (columns.empty() && has_text(line, "hbmbw")) {
      delimiter = line[std::min(line.find_first_of(",;\t"), line.size() - 1)];
      columns = split_csv_line(line, delimiter).value_or(Strings());
    } else if (!columns.empty() && line.find_first_not_of(",;\t \"") != std::string::npos) {
      const auto fields = split_csv_line(line, delimiter).value_or(Strings());
      if (fields.size() != columns.size()) {
        fail("{}: a row has {} fields and the header has {}", path, fields.size(), columns.size());
      }
      auto row = ceilings_of_row(columns, fields, path);
      const auto device = row.extract("device");
      rows.try_emplace(device ? std::llround(device.mapped()) : std::ssize(rows), std::move(row));
    }
  }
  if (rows.empty()) fail("{} has no header with HBMBw and a row below it. `aorta roofline` writes such a file.", path);
  return rows;
}

const Strings& roofline_data_types() {
  static const Strings types{"fp32", "fp64", "fp16", "bf16", "tf32", "fp8"};
  return types;
}

std::pair<std::string, std::string> peak_columns(const std::string& data_type) {
  return {data_type + "flops", "mfma" + replace_all(data_type, "fp", "f") + "flops"};
}

}  // namespace aorta
