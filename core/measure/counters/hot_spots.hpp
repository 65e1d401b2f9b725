#pragma once

#include <map>
#include <span>
#include <tuple>

#include "core/measure/names.hpp"
#include "core/recipe/filter.hpp"
#include "schemas/results/profile.hpp"

namespace aorta {

// Program-counter samples, by kernel and instruction.
class HotSpots {
 public:
  void add(std::span<const aorta_sample> samples);
  void merge(const HotSpots& other);
  bool empty() const { return counts_.empty(); }
  // Each kernel's hottest instructions.
  std::vector<InstructionRow> rows(const Filter& filter, const NameTable& names, Strings& warnings) const;

 private:
  // kernel, device, offset, instruction, source
  std::map<std::tuple<aorta_name, std::int32_t, std::uint64_t, aorta_name, aorta_name>, std::uint64_t> counts_;
};

}  // namespace aorta
