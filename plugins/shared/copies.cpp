#include "plugins/shared/copies.hpp"

#include <array>

#include "support/format.hpp"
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
      const std::array spellings{text_of("{}to{}", from, to), text_of("memcpy{}to{}", f, t),
                                 text_of("memcpy{}2{}", f, t)};
      if (std::ranges::any_of(spellings, [&](const std::string& each) { return has_text(squeezed, each); }))
        return text_of("{} to {}", from, to);
    }
  }
  return std::string(text);
}

}  // namespace aorta
