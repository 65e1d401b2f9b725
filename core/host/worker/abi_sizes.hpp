#pragma once

#include <aorta/plugin.h>

namespace aorta {

// The size of each struct that a plugin fills in, in the ABI that brought it. It is the least that the host accepts,
// however many fields are appended later.
template <typename Struct>
inline constexpr std::size_t first_size = Struct::is_not_listed;

template <>
inline constexpr std::size_t first_size<aorta_plugin> = 80;
template <>
inline constexpr std::size_t first_size<aorta_option> = 48;
template <>
inline constexpr std::size_t first_size<aorta_collector> = 88;
template <>
inline constexpr std::size_t first_size<aorta_reporter> = 16;
template <>
inline constexpr std::size_t first_size<aorta_attach> = 16;
template <>
inline constexpr std::size_t first_size<aorta_sampler> = 16;
template <>
inline constexpr std::size_t first_size<aorta_point> = 48;
template <>
inline constexpr std::size_t first_size<aorta_process_info> = 40;
template <>
inline constexpr std::size_t first_size<aorta_device> = 32;
template <>
inline constexpr std::size_t first_size<aorta_metric> = 40;
template <>
inline constexpr std::size_t first_size<aorta_dispatch> = 88;
template <>
inline constexpr std::size_t first_size<aorta_range> = 40;
template <>
inline constexpr std::size_t first_size<aorta_copy> = 48;
template <>
inline constexpr std::size_t first_size<aorta_total> = 40;
template <>
inline constexpr std::size_t first_size<aorta_counter> = 16;
template <>
inline constexpr std::size_t first_size<aorta_sample> = 32;
template <>
inline constexpr std::size_t first_size<aorta_collective> = 32;
template <>
inline constexpr std::size_t first_size<aorta_frame> = 40;
template <>
inline constexpr std::size_t first_size<aorta_wait> = 48;

}  // namespace aorta
