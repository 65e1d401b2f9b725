#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "support/csv_line.hpp"
#include "support/text.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace aorta::csv {

// Without surrounding blanks and quotes.
std::string_view bare(std::string_view field);

struct Integer {
  enum class Quality : std::uint8_t {
    exact,
    rounded,  // such as 8.1097E+14: digits have been lost
    unreadable,
  };
  std::int64_t value = 0;  // never negative
  Quality quality = Quality::unreadable;
  bool is_exact() const { return quality == Quality::exact; }
};

// Also takes what spreadsheets and pandas make of whole numbers: quotes, "65536.0", "1,234,567", "1.5E+3".
Integer parse_loose_integer(std::string_view field, char delimiter);

namespace detail {

// The first `count` characters, 1 to 8, as a digit in each byte, with zeros in front.
inline std::uint64_t load_digits(const char* text, std::size_t count) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return (word ^ 0x3030303030303030U) << (64 - 8 * count);
}

// The top bit of a byte is set if it is no digit.
inline std::uint64_t digit_flaws(std::uint64_t digits) { return (digits + 0x7676767676767676U) | digits; }

inline std::uint64_t eight_digits(std::uint64_t digits) {
  digits = ((digits * (10 * 0x100 + 1)) >> 8U) & 0x00FF00FF00FF00FFU;
  digits = ((digits * (100 * 0x10000 + 1)) >> 16U) & 0x0000FFFF0000FFFFU;
  return (digits * (10'000 * 0x100000000U + 1)) >> 32U;
}

inline std::uint64_t sixteen_digits(std::uint64_t high, std::uint64_t low) {
#if defined(__x86_64__)
  auto lanes = _mm_set_epi64x(static_cast<std::int64_t>(low), static_cast<std::int64_t>(high));
  lanes = _mm_srli_epi16(_mm_mullo_epi16(lanes, _mm_set1_epi16(10 * 0x100 + 1)), 8);
  lanes = _mm_madd_epi16(lanes, _mm_set1_epi32(0x10000 + 100));
  lanes = _mm_madd_epi16(_mm_packs_epi32(lanes, lanes), _mm_set1_epi32(0x10000 + 10'000));
  const auto halves = static_cast<std::uint64_t>(_mm_cvtsi128_si64(lanes));
  return (halves & UINT32_MAX) * 100'000'000 + (halves >> 32U);
#else
  return eight_digits(high) * 100'000'000 + eight_digits(low);
#endif
}

}  // namespace detail

// Eight bytes past the field's start must be readable.
[[gnu::always_inline]] inline Integer parse_field(std::string_view field, char delimiter) {
  using detail::digit_flaws, detail::load_digits;
  const char* text = field.data();
  const auto size = field.size() - (field.ends_with('\r') ? 1 : 0);
  std::uint64_t value = 0;
  std::uint64_t flaws = UINT64_MAX;
  if (size - 1 < 8) {
    const auto digits = load_digits(text, size);
    flaws = digit_flaws(digits);
    value = detail::eight_digits(digits);
  } else if (size - 1 < 16) {
    const auto high = load_digits(text, size - 8);
    const auto low = load_digits(text + size - 8, 8);
    flaws = digit_flaws(high) | digit_flaws(low);
    value = detail::sixteen_digits(high, low);
  } else if (size - 1 < 19) {
    const auto top = load_digits(text, size - 16);
    const auto high = load_digits(text + size - 16, 8);
    const auto low = load_digits(text + size - 8, 8);
    value = detail::eight_digits(top) * 10'000'000'000'000'000U + detail::sixteen_digits(high, low);
    flaws = digit_flaws(top) | digit_flaws(high) | digit_flaws(low) | (value & (std::uint64_t{1} << 63U));
  }
  if ((flaws & 0x8080808080808080U) != 0) [[unlikely]] {
    return parse_loose_integer(field, delimiter);
  }
  return {static_cast<std::int64_t>(value), Integer::Quality::exact};
}

}  // namespace aorta::csv
