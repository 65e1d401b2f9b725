#pragma once

#include "core/model/history.hpp"

namespace aorta {

std::string describe_lasting_change(const LastingChange& change, const History& history);

std::string describe_standing(const Standing& standing, const History& history);

}  // namespace aorta
