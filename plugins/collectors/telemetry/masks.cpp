#include "masks.hpp"

#include <numeric>

namespace aorta::telemetry {
namespace {

std::optional<std::size_t> named_by(const std::string& entry, const Selection& offered, const Strings& uuids) {
  if (const auto index = parse_integer(entry)) {
    if (*index < 0 || *index >= std::ssize(offered)) return std::nullopt;
    return offered[static_cast<std::size_t>(*index)];
  }
  for (const auto position : offered) {
    if (lower(uuids[position]).starts_with(lower(entry))) return position;
  }
  return std::nullopt;
}

}  // namespace

Selection select_all(std::size_t count) {
  Selection all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Selection apply_mask(const std::optional<std::string>& mask, const Selection& offered, const Strings& uuids) {
  if (!mask) return offered;
  Selection left;
  for (const auto& entry : split(*mask, ", ")) {
    const auto position = named_by(entry, offered, uuids);
    if (!position) break;
    left.push_back(*position);
  }
  return left;
}

}  // namespace aorta::telemetry
