#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The file that the injected library writes, one per process: the magic, then entries. An entry is a header, one
// of these structs, and for some a text. It is little-endian and only ever appended to, so a file that was cut
// short is good up to the cut. Readers skip types that they do not know.
namespace aorta::cupti {

inline constexpr std::string_view file_magic{"aorta-cupti 1\n\0\0", 16};
inline constexpr std::string_view file_suffix = ".aorta-cupti";

inline constexpr const char* folder_variable = "AORTA_CUPTI_FOLDER";
inline constexpr const char* trace_variable = "AORTA_CUPTI_TRACE";
inline constexpr const char* flush_variable = "AORTA_CUPTI_FLUSH_MS";
inline constexpr const char* library_variable = "AORTA_CUPTI_LIBRARY";

enum class EntryType : std::uint32_t {
  process = 1,  // then the host's name
  name,         // then the text
  device,       // then the device's name
  kernel,
  copy,
  api_call,  // a RangeEntry
  marker,    // a RangeEntry
  loss,
  failure,     // only a text: why nothing could be recorded
  displaced,   // empty: another profiler in the process took CUPTI's records
  end,         // empty: the process exited in good order
  card,        // comes before the entry of its device
  terminated,  // empty: the process wrote all that had ended, and then gave way to SIGTERM
};

struct EntryHeader {
  EntryType type;
  std::uint32_t size;  // of what follows
};

struct ProcessEntry {
  std::uint32_t pid;
  std::int32_t rank;
};

struct NameEntry {
  std::uint32_t id;  // counts up from 0
  std::uint32_t is_kernel;
};

struct DeviceEntry {
  std::uint32_t id, major, minor, multiprocessors;
};

struct CardEntry {
  std::uint32_t device;
  std::array<char, 16> uuid;
};

struct KernelEntry {
  std::uint64_t start_ns, end_ns;
  std::uint32_t name, device, stream, correlation;
  std::uint32_t grid_x, grid_y, grid_z, block_x, block_y, block_z;
};

struct CopyEntry {
  std::uint64_t start_ns, end_ns, bytes;
  std::uint32_t name, device, stream, correlation;
};

// Follows a CopyEntry, except in files of aorta 1.0.0.
struct CopyMemory {
  std::uint32_t is_pageable, is_pinned;
};

struct RangeEntry {
  std::uint64_t start_ns, end_ns;
  std::uint32_t name, thread, correlation, unused;
};

struct LossEntry {
  std::uint64_t dropped;     // CUPTI had no room for them
  std::uint64_t unfinished;  // still running when the process exited
};

}  // namespace aorta::cupti
