#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace aorta::telemetry {

// Positions in a list of GPUs.
using Selection = std::vector<std::size_t>;

Selection select_all(std::size_t count);

// What a *_VISIBLE_DEVICES value leaves of `offered`, in its order. An entry is an index into `offered` or the start
// of one of `uuids`, which has an item for each position. As in the runtimes, one that names no GPU ends the list.
Selection apply_mask(const std::optional<std::string>& mask, const Selection& offered, const Strings& uuids);

}  // namespace aorta::telemetry
