#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/measure/names.hpp"
#include "core/recipe/filter.hpp"

namespace aorta {

// For stages that hold one process's launches whole: drops those that the filter leaves out, and sorts the rest by
// kernel and device, in launch order. `Entry` has a `dispatch` and gets a `number`, which entries with one
// dispatch_id share.
template <typename Entry>
void keep_filtered_launches(std::vector<Entry>& entries, const Filter& filter, const NameTable& names) {
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    const auto& dispatch = entry.dispatch;
    return std::tie(dispatch.name, dispatch.device, dispatch.dispatch_id, dispatch.start_ns);
  });
  aorta_dispatch previous{};
  std::uint64_t number = 0;
  bool is_chosen = false;
  for (auto& entry : entries) {
    const auto& dispatch = entry.dispatch;
    if (dispatch.name != previous.name || dispatch.device != previous.device) {
      number = 0;
      is_chosen = filter.keeps_device(dispatch.device) && filter.keeps_name(names.text(dispatch.name));
    }
    if (number == 0 || dispatch.dispatch_id == 0 || dispatch.dispatch_id != previous.dispatch_id) ++number;
    entry.number = is_chosen && filter.keeps_launch(number) ? number : 0;
    previous = dispatch;
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.number == 0; });
}

}  // namespace aorta
