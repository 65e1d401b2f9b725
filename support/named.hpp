#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace aorta {

template <typename T>
struct Named {
  std::string name;
  T value;

  bool operator==(const Named&) const = default;
};

// A small map that keeps its order. In JSON it is an object.
template <typename T>
using NamedList = std::vector<Named<T>>;

template <typename T>
const T* find_named(const NamedList<T>& list, std::string_view name) {
  const auto found = std::ranges::find(list, name, &Named<T>::name);
  return found != list.end() ? &found->value : nullptr;
}

// A default value where the name is absent.
template <typename T>
T value_named(const NamedList<T>& list, std::string_view name) {
  const auto* found = find_named(list, name);
  return found != nullptr ? *found : T();
}

// Appended if the name is absent.
template <typename T>
T& entry_named(NamedList<T>& list, std::string_view name) {
  const auto found = std::ranges::find(list, name, &Named<T>::name);
  return (found != list.end() ? *found : list.emplace_back(Named<T>{std::string(name), {}})).value;
}

}  // namespace aorta
