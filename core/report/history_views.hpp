#pragma once

#include "core/model/history.hpp"

namespace aorta {

std::string history_text(const History& history);
// One page, with no script.
std::string history_page(const History& history);

}  // namespace aorta
