#include "plugins/shared/csv/scan.hpp"

#include <array>
#include <bit>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace aorta::csv {
namespace {

// One bit for each of 64 bytes.
struct Masks {
  std::uint64_t separators;
  std::uint64_t newlines;
};

class ScanCursor {
 public:
  ScanCursor(std::size_t size, ScanOutput output) : size_(size), output_(output) {}
  std::size_t lines() const { return lines_; }

  // Notes the lines among the 64 bytes at `offset`, and returns where their separators go.
  [[gnu::always_inline]] std::uint32_t* take(Masks& masks, std::size_t offset) {
    if (size_ - offset < 64) masks.separators &= (std::uint64_t{1} << (size_ - offset)) - 1;
    // Most words hold one newline or none. Writing one regardless spares a branch that cannot be predicted.
    auto rest = masks.newlines & masks.separators;
    do {
      output_.line_ends[lines_] =
          count_ + static_cast<std::uint32_t>(std::popcount(masks.separators & (rest - 1) & ~rest));
      lines_ += rest != 0 ? 1 : 0;
      rest &= rest - 1;
    } while (rest != 0);
    auto* slots = output_.separators + count_;
    count_ += static_cast<std::uint32_t>(std::popcount(masks.separators));
    return slots;
  }

 private:
  std::size_t size_;
  ScanOutput output_;
  std::uint32_t count_ = 0;
  std::size_t lines_ = 0;
};

// Moves the lowest bits into `slots` as offsets. It writes them all, even if there are fewer bits.
template <int Count>
[[gnu::always_inline]] inline void write_positions(std::uint32_t* slots, std::uint64_t& bits, std::size_t offset) {
#pragma GCC unroll 8
  for (int slot = 0; slot < Count; ++slot, bits &= bits - 1)
    slots[slot] = static_cast<std::uint32_t>(offset) + std::countr_zero(bits);
}

// A bit for each of the eight bytes that equals `c`.
std::uint64_t equal_bytes(std::uint64_t word, char c) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
  word ^= std::uint64_t{0x0101010101010101} * static_cast<unsigned char>(c);
  const auto high_where_zero = ~(((word & low_bits) + low_bits) | word | low_bits);
  return ((high_where_zero >> 7U) * 0x0102040810204080) >> 56U;
}

std::size_t scan_portable(const char* text, std::size_t size, char delimiter, ScanOutput output) {
  ScanCursor cursor(size, output);
  for (std::size_t offset = 0; offset < size; offset += 64) {
    Masks masks{0, 0};
    for (unsigned at = 0; at < 64; at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, text + offset + at, sizeof word);
      masks.newlines |= equal_bytes(word, '\n') << at;
      masks.separators |= equal_bytes(word, delimiter) << at;
    }
    masks.separators |= masks.newlines;
    for (auto* slots = cursor.take(masks, offset); masks.separators != 0; slots += 8)
      write_positions<8>(slots, masks.separators, offset);
  }
  return cursor.lines();
}

#if defined(__x86_64__)
// For each value of a byte, the positions of its set bits.
alignas(32) constexpr auto bit_positions = [] {
  std::array<std::array<std::uint32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned rest = byte, at = 0; rest != 0; rest &= rest - 1) table[byte][at++] = std::countr_zero(rest);
  }
  return table;
}();

[[gnu::target("avx2,bmi,popcnt")]] std::size_t scan_avx2(const char* text, std::size_t size, char delimiter,
                                                         ScanOutput output) {
  ScanCursor cursor(size, output);
  for (std::size_t offset = 0; offset < size; offset += 64) {
    Masks masks{0, 0};
#pragma GCC unroll 2
    for (unsigned at = 0; at < 64; at += 32) {
      const auto bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + offset + at));
      const auto newlines = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n'));
      const auto separators = _mm256_or_si256(newlines, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(delimiter)));
      masks.newlines |= std::uint64_t{static_cast<std::uint32_t>(_mm256_movemask_epi8(newlines))} << at;
      masks.separators |= std::uint64_t{static_cast<std::uint32_t>(_mm256_movemask_epi8(separators))} << at;
    }
    auto* slots = cursor.take(masks, offset);
    if (std::popcount(masks.separators) <= 4) {  // inside a name
      write_positions<4>(slots, masks.separators, offset);
      continue;
    }
    // Eight bytes at a time, from a table: a loop over the bits would end at a point that cannot be predicted.
    auto base = _mm256_set1_epi32(static_cast<int>(offset));
#pragma GCC unroll 8
    for (unsigned at = 0; at < 64; at += 8) {
      const auto bits = static_cast<std::uint8_t>(masks.separators >> at);
      const auto positions = _mm256_load_si256(reinterpret_cast<const __m256i*>(bit_positions[bits].data()));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(slots), _mm256_add_epi32(base, positions));
      slots += std::popcount(bits);
      base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
    }
  }
  return cursor.lines();
}

#endif

}  // namespace

const std::vector<Scanner>& available_scanners() {
  static const auto scanners = [] {
    std::vector<Scanner> found;
#if defined(__x86_64__)

    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) found.push_back(scan_avx2);
#endif
    found.push_back(scan_portable);
    return found;
  }();
  return scanners;
}

}  // namespace aorta::csv
