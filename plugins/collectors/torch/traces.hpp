#pragma once

#include <aorta/collector.hpp>

#include "plugins/shared/chrome/outline.hpp"

namespace aorta::torch {

// Nothing if Kineto did not write the file.
std::optional<chrome::Outline> kineto_trace(const std::string& path);
// AORTA_NO_RANK if it names none.
std::int32_t rank_of(const chrome::Outline& trace);

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink);

}  // namespace aorta::torch
