#include "core/measure/names.hpp"

#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "support/text.hpp"

namespace aorta {
namespace {

// Older demanglers do not know the 16-bit float types. They are swapped for decimal types, which no GPU has and
// which leave the numbering of substitutions alone, so that a name does not depend on the host's C++ library.
struct TypeStandIn {
  std::string_view code, stand_in_code, stand_in_name, name;
};
constexpr std::array<TypeStandIn, 2> type_stand_ins{{
    {"DF16b", "De", "decimal128", "std::bfloat16_t"},
    {"DF16_", "Dd", "decimal64", "_Float16"},
}};

std::optional<std::string> demangle_plainly(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> result(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return result ? std::optional<std::string>(result.get()) : std::nullopt;
}

std::string demangle(std::string_view mangled) {
  // FP8 kernels take _BitInt(8). Clang numbers it among the substitutions, as it does a vendor's type.
  auto symbol = replace_all(replace_all(mangled, "DB8_", "u10_BitInt(8)"), "DU8_", "u19unsigned _BitInt(8)");
  for (const auto& type : type_stand_ins) symbol = replace_all(symbol, type.code, type.stand_in_code);
  const auto result = demangle_plainly(symbol);
  // A code may have been part of an identifier.
  if (!result) return demangle_plainly(std::string(mangled)).value_or(std::string(mangled));
  auto name = *result;
  for (const auto& type : type_stand_ins) {
    if (has_text(mangled, type.code)) name = replace_all(name, type.stand_in_name, type.name);
  }
  return name;
}

}  // namespace

std::string canonical_kernel_name(std::string_view raw) {
  raw = trim(raw);
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (raw.size() > suffix.size() && raw.ends_with(suffix)) raw.remove_suffix(suffix.size());
  }
  return valid_utf8(raw.starts_with("_Z") ? demangle(raw) : raw);
}

aorta_name NameTable::intern(std::string_view text, bool is_kernel) {
  const std::lock_guard lock(mutex_);
  if (!is_kernel) return add(valid_utf8(text));
  auto& name = by_raw_kernel_name_[std::string(text)];
  if (name == 0) name = add(canonical_kernel_name(text));
  return name;
}

aorta_name NameTable::add(std::string text) {
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  const auto name = static_cast<aorta_name>(texts_.size() + 1);
  by_text_.emplace(texts_.emplace_back(std::move(text)), name);
  count_.store(name, std::memory_order_release);
  return name;
}

const std::string& NameTable::text(aorta_name name) const {
  const std::lock_guard lock(mutex_);
  return texts_.at(name - 1);
}

}  // namespace aorta
