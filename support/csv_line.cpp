#include "support/csv_line.hpp"

namespace aorta {

std::optional<Strings> split_csv_line(std::string_view line, char delimiter) {
  while (line.ends_with('\r') || line.ends_with('\n')) line.remove_suffix(1);
  Strings fields;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    auto& field = fields.emplace_back();
    at = std::min(line.find_first_not_of(' ', at), line.size());
    const bool quoted = at < line.size() && line[at] == '"';
    for (bool open = quoted; open;) {
      const auto close = line.find('"', at + 1);
      if (close == std::string_view::npos) return std::nullopt;
      open = line.substr(close, 2) == "\"\"";
      field.append(line.substr(at + 1, close - at - (open ? 0 : 1)));
      at = close + 1;
    }
    const auto end = std::min(line.find(delimiter, at), line.size());
    const auto rest = trim(line.substr(at, end - at));
    if (quoted && !rest.empty()) return std::nullopt;
    field.append(rest);
    at = end;
  }
  return fields;
}

}  // namespace aorta
