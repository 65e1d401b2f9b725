#include "plugins/shared/copies.hpp"

#include <array>

#include "support/text.hpp"

namespace aorta {

std::string copy_direction(std::string_view text) {
  auto squeezed = lower(text);
  std::erase_if(squeezed, [](char c) { return c == '_' || c == '-' || c == ' '; });
  if (has_text(squeezed, "memset") || has_text(squeezed, "fillbuffer")) return "fill";
  const std::array<std::pair<std::string, std::string>, 5> ends{
      {{"host", "h"}, {"device", "d"}, {"peer", "p"}, {"device", "a"}, {"device", "array"}}};
  for (const auto& [from, f] : ends) {
    for (const auto& [to, t] : ends) {
      if (has_text(squeezed, from + "to" + to) || has_text(squeezed, "memcpy" + f + "to" + t) ||
          has_text(squeezed, "memcpy" + f + "2" + t))
        return from + " to " + to;
    }
  }
  return std::string(text);
}

}  // namespace aorta
