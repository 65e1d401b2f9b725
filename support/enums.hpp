#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace aorta {

// An enum gets names by having a function `names_of` beside it, which lists them in the order of its values.
template <typename Enum>
concept NamedEnum = requires(Enum value) {
  names_of(value);
};

template <NamedEnum Enum>
const char* name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const auto names = names_of(Enum());
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (name == names.at(at)) return static_cast<Enum>(at);
  }
  return std::nullopt;
}

}  // namespace aorta
