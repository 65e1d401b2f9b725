#pragma once

#include <functional>
#include <vector>

namespace aorta {

// A list in a document that can be too long to hold.
template <typename T>
struct LongList : std::vector<T> {
  using Take = std::function<void(const T&)>;

  // If set, it gives the items to write, in place of those that are held.
  std::function<void(const Take&)> produce;
  // If set, it gets each item as that is read, and none is held.
  Take consume;
};

}  // namespace aorta
