#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>

namespace aorta {

// Packs records that are in order of time, for a temporary file. Neighbours are much alike, so each 8-byte word is
// stored as its difference from the same word of the record before, without its leading zero bytes. That makes a trace
// about four times smaller, and takes less time than writing the rest would. General compressors are far slower.
template <typename Record>
class PackedRecords {
 public:
  // The most bytes that so many records can take. Unpacking may read that far.
  static constexpr std::size_t most_bytes(std::size_t count) { return count * (sizeof(Lengths) + sizeof(Record)) + 8; }

  static void append(std::span<const Record> records, std::string& bytes) {
    const auto start = bytes.size();
    bytes.resize(start + most_bytes(records.size()));
    char* out = bytes.data() + start;
    Words before{};
    for (const auto& record : records) {
      Words words;
      std::memcpy(words.data(), &record, sizeof record);
      char* const place_of_lengths = std::exchange(out, out + sizeof(Lengths));
      Lengths lengths = 0;
#pragma GCC unroll 8
      for (std::size_t at = 0; at < words.size(); ++at) {
        const std::uint64_t change = words[at] ^ before[at];
        const auto length = static_cast<Lengths>(std::bit_width(change) + 7) / 8;
        std::memcpy(out, &change, sizeof change);
        out += length;
        lengths |= length << (4 * at);
      }
      std::memcpy(place_of_lengths, &lengths, sizeof lengths);
      before = words;
    }
    bytes.resize(static_cast<std::size_t>(out - bytes.data()));
  }

  // Fills `records` from what one call of append wrote.
  static void unpack(const char* in, std::span<Record> records) {
    Words words{};
    for (auto& record : records) {
      Lengths lengths = 0;
      std::memcpy(&lengths, in, sizeof lengths);
      in += sizeof lengths;
#pragma GCC unroll 8
      for (std::size_t at = 0; at < words.size(); ++at) {
        const auto length = lengths >> (4 * at) & 0xFU;
        std::uint64_t change = 0;
        std::memcpy(&change, in, sizeof change);
        in += length;
        words[at] ^= change & low_bytes[length];
        std::memcpy(reinterpret_cast<char*>(&record) + 8 * at, &words[at], 8);
      }
    }
  }

 private:
  using Words = std::array<std::uint64_t, sizeof(Record) / 8>;
  using Lengths = std::uint32_t;  // four bits for each word

  static_assert(std::is_trivially_copyable_v<Record> && sizeof(Record) == sizeof(Words) && sizeof(Record) <= 64);
  static_assert(std::endian::native == std::endian::little);

  static constexpr auto low_bytes = [] {
    std::array<std::uint64_t, 9> masks{};
    for (std::size_t count = 1; count < masks.size(); ++count) masks[count] = masks[count - 1] << 8U | 0xFFU;
    return masks;
  }();
};

}  // namespace aorta
